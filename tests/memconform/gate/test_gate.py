"""Each part and each line of policy can turn the gate red."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from memconform.gate.bundled import demo_corpus
from memconform.gate.parts.audit import AuditPart
from memconform.gate.parts.conformance import ConformancePart
from memconform.gate.reports.ci import gate_annotations, gate_junit
from memconform_suite.engine.results import CheckResult, RuleResult
from tests.memconform.gate.judging import verdict_of
from tests.memconform.parity import adapters
from tests.support.commands import memconform
from tests.support.rows import entry, run, saved

GREEN = """
[parity]
rows = "rows.jsonl"
after = "migrated.jsonl"
waivers = "waivers.toml"
[audit]
observations = "observations.json"
jobs = 1
[snapshots]
corpus = "."
[policy]
max_excluded = 3
max_not_lossless = 4
forbid_unused_waivers = true
"""


@pytest.fixture
def corpus(tmp_path):
    return shutil.copytree(demo_corpus(), tmp_path / "corpus")


def gate(corpus, config):
    """The run and its broken demands, after checking that the exit code and the reports agree."""
    junit = corpus.parent / "gate.xml"
    ran = run(
        "gate",
        saved(corpus / "gate.toml", config),
        "--json",
        "-",
        "--junit",
        junit,
        "--html",
        corpus.parent / "gate.html",
    )
    assert ran.code in (0, 1), ran.err
    parts = ran.json["parts"].items()
    broken = [
        f"{name}.{demand['name']}" for name, part in parts for demand in part["demands"] if not demand["held"]
    ]
    assert ran.code == bool(broken) and ran.json["passed"] == (not broken)
    assert int(ElementTree.parse(junit).getroot().get("failures")) == len(broken)
    assert (
        ("Gate FAILED" in ran.err)
        == ("Gate FAILED" in (corpus.parent / "gate.html").read_text())
        == bool(broken)
    )
    return ran, broken


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ('waivers = "waivers.toml"', "", ["parity.widened", "parity.lost"]),
        ('after = "migrated.jsonl"', "", ["parity.forbid_unused_waivers"]),
        ("max_excluded = 3", "max_excluded = 2", ["parity.max_excluded"]),
        ("max_not_lossless = 4", "max_not_lossless = 3", ["audit.max_not_lossless"]),
        ("max_not_lossless = 4", "", ["audit.max_not_lossless"]),
        ("jobs = 1", "jobs = 1\npreview_chars = 5", ["audit.max_not_lossless"]),
    ],
)
def test_policy(corpus, old, new, expected):
    assert gate(corpus, GREEN.replace(old, new))[1] == expected


def test_a_changed_transcript_breaks_its_snapshot(corpus):
    with (corpus / "raw/intact.jsonl").open("a") as file:
        file.write("{}\n")
    observations = json.loads((corpus / "observations.json").read_text())
    saved(corpus / "observations.json", json.dumps([item | {"raw_sha256": None} for item in observations]))
    ran, broken = gate(corpus, GREEN)
    assert broken == ["snapshots.unchanged"] and "source intact: changed" in ran.err


def test_a_refusal_by_the_audit_is_a_failure(corpus):
    saved(corpus / "twice.json", json.dumps([{"source": "s"}] * 2))
    ran, broken = gate(corpus, '[audit]\nobservations = "twice.json"')
    assert broken == ["audit.completed"] and "duplicate_source" in ran.err


def test_an_audit_of_nothing_exits_2(corpus):
    saved(corpus / "none.json", "[]")
    ran = run("gate", saved(corpus / "gate.toml", '[audit]\nobservations = "none.json"'))
    assert ran.code == 2 and "nothing was checked" in ran.err


def test_a_state_remembers_a_raw_that_was_cleaned_up(corpus, monkeypatch):
    monkeypatch.setenv("RAW", str(corpus / "raw"))
    config = '[audit]\ntranscripts = "${RAW}"\nstate = "state.json"\njobs = 1'
    first = gate(corpus, config)[0].json["audit"]["full_raw"]
    (corpus / "raw/intact.jsonl").unlink()
    assert "intact" in first and gate(corpus, config)[0].json["audit"]["full_raw"] == first


def test_retrieval_output_proves_nothing_unless_allowed(corpus):
    saved(corpus / "recalled.jsonl", [entry("a", metadata={}, node_id="n")])
    config = '[parity]\nrows = "recalled.jsonl"\n'
    ran = run("gate", saved(corpus / "gate.toml", config), "--json", "-")
    assert (ran.code, ran.json["verdict"]) == (2, "undecided") and "retrieval output" in ran.err
    assert gate(corpus, config + "[policy]\nallow_row_warnings = true")[1] == []


def test_an_adapter_that_breaks_is_a_failure_in_each_part(corpus):
    config = f"[adapter]\nfactory = '{adapters.__file__}:AnswersNonsense'\n[parity]\nrows = 'rows.jsonl'\n"
    assert gate(corpus, config + "[snapshots]\ncorpus = '.'")[1] == [
        "parity.completed",
        "snapshots.completed",
    ]


def check_of(**statuses):
    rules = [RuleResult(f"{family}.r", family, "core", status, "", "") for family, status in statuses.items()]
    return CheckResult("a:b", "strict", 0, "quick", 1, False, 0, tuple(rules))


@pytest.mark.parametrize(
    ("store", "policy", "status"),
    [
        ("passed", {"require_families": ["store"], "forbid_skips": True}, "passed"),
        ("known", {"require_families": ["store"], "forbid_skips": True}, "passed"),
        ("failed", {}, "failed"),
        ("skipped", {}, "partial"),
        ("skipped", {"forbid_skips": True}, "failed"),
        ("skipped", {"require_families": ["store"]}, "failed"),
        ("passed", {"require_families": ["audit"]}, "failed"),
    ],
)
def test_conformance_policy(store, policy, status):
    verdict = verdict_of(ConformancePart(check_of(admission="passed", store=store)), **policy)
    assert (verdict.status, verdict.passed) == (status, status != "failed")
    assert ("<failure" in gate_junit(verdict)) == (status == "failed")
    assert ("partial" in verdict.headline) == (status == "partial")


def test_many_failed_rules_do_not_hide_another_part_from_github():
    check = ConformancePart(check_of(**{f"family{number}": "failed" for number in range(30)}))
    audit = AuditPart({"sources": []}, empty_stores=("Redis",))
    errors = [line for line in gate_annotations(verdict_of(check, audit)) if line.startswith("::error")]
    assert len(errors) == 10 and "family0.r" in errors[0] and "audit%3A stores" in errors[1]
    assert errors[-1].startswith("::error title=22 more failures::") and "--json" in errors[-1]


def test_a_store_with_no_session_is_no_pass():
    verdict = verdict_of(AuditPart({"sources": []}, empty_stores=("Redis",)))
    assert [demand.name for demand in verdict.outcomes[0].broken] == ["stores"]


def test_github_gets_annotations_and_a_summary(corpus, tmp_path):
    summary = tmp_path / "summary.md"
    config = saved(corpus / "gate.toml", '[parity]\nrows = "rows.jsonl"\nafter = "migrated.jsonl"')
    ran = memconform("gate", config, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)})
    assert ran.returncode == 1 and "\n::error title=parity%3A widened::1 row widened" in ran.stdout
    assert "Gate FAILED" in summary.read_text() and "anna-leave" in summary.read_text()


def test_the_demo_passes_from_any_folder_and_writes_nothing(tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in demo_corpus().rglob("*")}

    before = files()
    ran = memconform("gate", "--demo", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert ran.returncode == 0 and ran.stdout.endswith("PASSED: conformance, parity, audit, snapshots\n")
    assert "a query at tenant=acme now sees it" in ran.stdout and "####xxx####" in ran.stdout
    assert files() == before and list(tmp_path.iterdir()) == []
