"""The stores and the migration that `memconform demo` checks."""
