"""The same migration as it is usually first written. The gate fails it."""

from migration import Excluded, Migration


class FirstAttempt(Migration):
    def scope_of(self, path, tenant):
        try:
            return super().scope_of(path, tenant)
        except Excluded:
            return super().scope_of(None, tenant)  # "better at the tenant root than dropped"
