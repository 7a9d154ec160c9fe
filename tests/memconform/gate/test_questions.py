"""The gate has three verdicts, and gives answers as lines of its config."""

import tomllib
from xml.etree import ElementTree

import msgspec
import pytest

from memconform.gate.config import config_type
from memconform.gate.part import all_parts
from memconform.gate.parts.audit import AuditPart
from memconform.gate.parts.parity import ParityPart, Settings
from memconform.gate.questions import config_lines, merged
from memconform.parity.job import Job
from memconform.parity.mapping import SideSettings
from memconform.parity.questions import Question
from memconform.parity.result import Parity
from tests.memconform.gate.judging import verdict_of
from tests.memconform.gate.test_reports import session
from tests.memconform.parity.dumps import mem0
from tests.support.commands import memconform
from tests.support.rows import run, saved

SIDES = 'rows = "a.jsonl"\nafter = "b.jsonl"\n'


@pytest.mark.parametrize(
    ("name", "table"), [("memconform", "parity"), ("pyproject", "tool.memconform.parity")]
)
def test_an_undecided_gate_exits_2_and_its_answer_settles_it(name, table, tmp_path):
    for side in "ab":
        saved(tmp_path / f"{side}.jsonl", [mem0(f"m{n}") for n in range(20)])
    config = saved(tmp_path / f"{name}.toml", f"[{table}]\n{SIDES}")
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "r.md"}
    ran = memconform("gate", "--junit", "r.xml", "--html", "r.html", cwd=tmp_path, env=github)
    assert (
        ran.returncode == 2 and "Gate UNDECIDED: parity" in ran.stdout and "::error title=gate" in ran.stdout
    )
    assert ElementTree.parse(tmp_path / "r.xml").getroot().get("errors") == "1"
    for text in (ran.stdout, *(path.read_text() for path in tmp_path.glob("r.*"))):
        assert "expect_rows = 20" in text and "--expect-rows" not in text
    report = run("gate", config, "--json", "-").json
    assert (report["passed"], report["verdict"]) == (False, "undecided")
    assert run("gate", saved(config, f"{report['questions'][0]['config']}\n{SIDES}")).code == 0


def test_a_failed_part_wins_and_the_questions_stay():
    parity = ParityPart(Parity("after", 1, asked=(Question("Is it?"),)))
    report = verdict_of(parity, AuditPart({"sources": [session("s", confidence="partial")]}, ())).to_json()
    assert (report["verdict"], report["parts"]["parity"]["status"]) == ("failed", "undecided")
    assert report["questions"] == [{"part": "parity", "question": "Is it?", "config": ""}]


def test_every_answer_has_a_key_and_keeps_what_was_set_aside():
    answers = [
        "--ignore a --ignore b --after-ignore c",
        "--after-ignore d --field m.x=v.y --queries user,user+agent --expect-rows 3 --allow-row-warnings",
        "--levels -,user --after-id-field k --text-field=t --after-visibility tags --null NULL --format mem0",
    ]
    part = ParityPart(Parity("after", 1, asked=tuple(Question("?", tuple(a.split())) for a in answers)))
    questions = part.questions(Settings("a", "b", mapping=SideSettings(ignore=("old",))))
    content = tomllib.loads(config_lines(merged(each.answer for each in questions), is_in_tool_table=False))
    content["parity"] |= {"rows": "a", "after": "b"}
    config = msgspec.convert(content, config_type(all_parts()))
    assert config.policy.allow_row_warnings
    assert config.parity == Settings(
        "a",
        "b",
        mapping=SideSettings("mem0", ("-", "user"), None, "t", "NULL", ignore=("old", "a", "b")),
        after_mapping=SideSettings(id_field="k", visibility="tags", ignore=("c", "d")),
        fields={"m.x": "v.y"},
        queries=("user", "user+agent"),
        expect_rows=3,
    )


def test_fields_and_the_floor_of_the_policy_reach_parity(tmp_path, monkeypatch):
    jobs = []
    monkeypatch.setattr(Job, "run", lambda job, *_: jobs.append(job) or Parity("after", 1))
    saved(tmp_path / "cues.txt", "tea")
    config = f'[parity]\n{SIDES}cues = "cues.txt"\n[parity.fields]\nm.x = "y"\n[policy]\nmin_overlap = 0.1'
    run("gate", saved(tmp_path / "memconform.toml", config))
    assert [(job.pins.fields, job.sampling.min_overlap) for job in jobs] == [({"m.x": "y"}, 0.1)]
    assert "fields takes" in run("gate", saved(tmp_path / "memconform.toml", config.replace('"y"', "1"))).err


def test_the_gate_takes_the_options_of_a_rollout(tmp_path):
    saved(tmp_path / "a.jsonl", [mem0("m1", "ida"), mem0("m2", "ida"), mem0("m3", "max")])
    after = [mem0(id, "ida", app_id="north", set="notes") for id in ("m1", "m2")]
    saved(tmp_path / "b.jsonl", [after[0], mem0("h1", "ida", set="help")])
    saved(tmp_path / "o.csv", "before.user,after.app,after.user\nida,north,ida\nmax,south,max\n")
    keys = 'owners = "o.csv"\nonly = ["user=ida"]\nafter_mapping = { where = ["set=notes"] }\n'
    config = saved(
        tmp_path / "memconform.toml", f'[parity]\n{SIDES}{keys}live = true\nsettle = 0\nrepair = "r.jsonl"'
    )
    assert run("gate", config).code == 1
    assert (
        '"action": "copy", "id": "m2"' in (listed := (tmp_path / "r.jsonl").read_text())
        and "missed-write" in listed
    )
    saved(tmp_path / "b.jsonl", after)
    ran = run("gate", saved(config, f'[parity]\n{SIDES}{keys}recheck = "r.jsonl"'))
    assert ran.code == 0 and "recheck" in ran.out
