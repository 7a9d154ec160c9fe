"""A verdict on results that a test made by hand."""

import msgspec

from memconform.gate.config import config_type
from memconform.gate.part import all_parts
from memconform.gate.verdict import judge

TABLES = {"conformance": {}, "parity": {"rows": "r", "after": "a"}, "audit": {"observations": "o"}}


def verdict_of(*results, **policy):
    content = {result.name: TABLES[result.name] for result in results} | {"policy": policy}
    config = msgspec.convert(content, config_type(all_parts()))
    return judge(config, {result.name: result for result in results})
