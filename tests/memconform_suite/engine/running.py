"""Short checks of the adapters beside this file."""

from memconform_suite import AdapterSpec, CheckSettings, run_check

ADAPTERS = "tests.memconform_suite.engine.adapters"
ORDER = "admission.order-preserved"
# These two have only small cases, so passing them is quick.
LAYER = "admission.layer"
ROOT = "admission.no-path-is-tenant-root"


def check(adapter, *, options=None, timeout=30, **settings):
    spec = AdapterSpec(f"{ADAPTERS}:{adapter}", options=options or {}, timeout=timeout)
    usual = {"rules": [ORDER], "jobs": 1, "profile": "quick", "failures_folder": None}
    return run_check(spec, CheckSettings(**usual | settings))
