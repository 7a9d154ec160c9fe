"""A part is one file, and every report says which parts checked only the reference."""

import sys
from types import SimpleNamespace

import pytest

from memconform.gate import parts
from memconform.gate.bundled import demo_corpus
from memconform.gate.parts.audit import AuditPart
from memconform.gate.run import run_gate
from memconform_suite.reports import github
from tests.support.rows import entry, record, run, saved

TOY = """
from dataclasses import dataclass

from memconform.base.handwritten import Section
from memconform.gate.part import Demand, Part
from memconform.gate.reports.html import rendered

class Settings(Section, frozen=True):
    noun: str

class Policy(Section, frozen=True):
    max_toys: int = 9

@dataclass
class Toy(Part):
    name, position, needs = "toy", 35, ("audit",)
    settings_type, policy_type = Settings, Policy
    noun: str
    count: int

    @classmethod
    def run(cls, settings, context):
        return cls(settings.noun, len(context.needed["audit"].report["sources"]))

    def demands(self, policy, dependents):
        yield Demand("max_toys", self.count <= policy.max_toys, "too many toys")

    def summary(self):
        return f"{self.count} counted"

    def to_json(self):
        return {"count": self.count}

    def print_detail(self, console):
        console.print(f"a box of {self.noun}")

    def html(self):
        return rendered("toy.html", noun=self.noun)

PART = Toy
"""
AUDIT = '[audit]\nobservations = "list.json"\njobs = 1\n'
WITH_TOY = AUDIT + '[toy]\nnoun = "<kites>"\n[policy]\nmax_not_lossless = 2\nmax_toys = 1\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # `run` clears these in the real environment.
    in_github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    monkeypatch.setattr(github, "os", SimpleNamespace(environ=in_github))
    saved(tmp_path / "list.json", '[{"source": "a"}, {"source": "b"}]')
    saved(tmp_path / "rows.jsonl", [entry("a")])
    saved(tmp_path / "after.jsonl", [record("a")])


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (folder := tmp_path / "parts").mkdir()
    saved(folder / "toy.py", TOY)
    saved(folder / "toy.html", "<p>a shelf of {{ noun }}</p>")
    monkeypatch.setattr(parts, "__path__", [*parts.__path__, str(folder)])
    yield
    del sys.modules[f"{parts.__name__}.toy"]


def reports(folder, config):
    """The run, and the text of each report by name."""
    path = saved(folder / "gate.toml", config)
    ran = run("gate", path, "--json", "-", "--junit", "gate.xml", "--html", "gate.html")
    assert ran.code in (0, 1), ran.err
    lines = ran.err.splitlines()
    return ran, {
        "terminal": "\n".join(line for line in lines if not line.startswith("::")),
        "annotations": "\n".join(line for line in lines if line.startswith("::")),
        "json": ran.out,
        **{name: (folder / name).read_text() for name in ("gate.xml", "gate.html", "summary.md")},
    }


def test_a_new_part_is_in_every_report(tmp_path, toy):
    ran, texts = reports(tmp_path, WITH_TOY)
    assert [name for name, text in texts.items() if "too many toys" not in text] == []
    assert (ran.code, ran.json["toy"], ran.json["parts"]["toy"]["summary"]) == (1, {"count": 2}, "2 counted")
    assert "a box of <kites>" in texts["terminal"] and "<p>a shelf of &lt;kites&gt;</p>" in texts["gate.html"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[toy]\nnoun = "a"', "[toy] needs [audit]"),
        (AUDIT + "[policy]\nmax_toys = 1", "policy.max_toys needs [toy]"),
        (AUDIT + '[toy]\nnuon = "a"', "did you mean `noun`?"),
    ],
)
def test_its_config_is_checked(tmp_path, toy, config, cause):
    ran = run("gate", saved(tmp_path / "gate.toml", config))
    assert ran.code == 2 and cause in ran.err


def test_it_fails_when_the_part_that_it_needs_stops(tmp_path, toy):
    saved(tmp_path / "list.json", '[{"source": "a"}, {"source": "a"}]')
    outcome = reports(tmp_path, WITH_TOY)[0].json["parts"]["toy"]
    assert outcome["status"] == "failed" and "[audit] did not complete" in outcome["summary"]


@pytest.mark.parametrize(("limit", "status"), [(1, "failed"), (2, "passed")])
def test_the_part_that_it_needs_learns_whether_it_held(tmp_path, toy, monkeypatch, limit, status):
    seen = {}
    monkeypatch.setattr(AuditPart, "demands", lambda self, policy, dependents: seen.update(dependents) or ())
    run_gate(saved(tmp_path / "gate.toml", WITH_TOY.replace("max_toys = 1", f"max_toys = {limit}")))
    assert seen["toy"].status == status


PARITY = '[parity]\nrows = "rows.jsonl"\n'


@pytest.mark.parametrize(
    ("config", "names"),
    [
        (PARITY + AUDIT + f"[snapshots]\ncorpus = '{demo_corpus()}'", ["parity", "snapshots"]),
        (
            '[conformance]\nfamilies = ["bridge"]\nlevel = "core"\nprofile = "quick"\njobs = 1',
            ["conformance"],
        ),
        (PARITY + 'after = "after.jsonl"', []),
        (PARITY + '[adapter]\nfactory = "memconform.reference:ReferenceAdapter"', []),
    ],
)
def test_every_report_says_when_only_the_reference_was_checked(tmp_path, config, names):
    ran, texts = reports(tmp_path, config)
    assert [name for name, part in ran.json["parts"].items() if part["checked_reference"]] == names
    junit = texts.pop("gate.xml")
    assert junit.count("own reference") == len(names)
    assert all(f"{name} checked memconform" in junit for name in names)
    for text in texts.values():
        assert (f"{', '.join(names)} checked memconform" in text) == bool(names)
