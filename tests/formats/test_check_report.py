import json
from pathlib import Path

import msgspec

from memconform_suite.engine.results import CheckResult


def test_a_version_1_report_is_still_what_we_write():
    report = json.loads((Path(__file__).parent / "v1" / "check-report.json").read_text())
    assert json.loads(json.dumps(msgspec.convert(report, CheckResult).to_json())) == report
    assert [rule["status"] for rule in report["rules"]] == ["failed", "passed", "skipped"]
