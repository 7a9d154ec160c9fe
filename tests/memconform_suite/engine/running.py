"""Short checks of the adapters beside this file."""

from memconform_suite import AdapterSpec, CheckSettings, run_check

ADAPTERS = "tests.memconform_suite.engine.adapters"
ORDER = "admission.order-preserved"
LAYER = "admission.layer"


def check(adapter, *, options=None, timeout=30, **settings):
    spec = AdapterSpec(f"{ADAPTERS}:{adapter}", options=options or {}, timeout=timeout)
    usual = {"rules": [ORDER], "jobs": 1, "profile": "quick", "failures_folder": None}
    return run_check(spec, CheckSettings(**usual | settings))
