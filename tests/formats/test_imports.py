"""Version 1 of the export and of accepted losses, and what the first release's record can verify."""

import json
import shutil
from pathlib import Path

import pytest

from memconform.base.errors import InputError
from memconform.imports.accepted import read_accepted
from tests.formats.test_audit_state import OBSERVATIONS, STATE, WHOLE
from tests.formats.test_gate_files import holds
from tests.memconform.imports.material import answers, edited, faults, without
from tests.support.audit_material import write_list
from tests.support.rows import run, saved

V1 = Path(__file__).parent / "imports-v1"
ROWS = [json.loads(line) for line in (V1 / "export.jsonl").read_bytes().splitlines()]


def report(name):
    """Without its sentences for people, which may be reworded."""

    def for_programs(fields):
        return {key: value for key, value in fields.items() if key not in ("detail", "notes")}

    return json.loads((V1 / name).read_text(), object_hook=for_programs)


def test_an_old_record_certifies_and_exports(tmp_path):
    certified = run("audit", "certify", STATE, "--all", "--json", "-").json
    assert holds(certified, report("certificates.json"))
    listed, output = write_list(tmp_path, *OBSERVATIONS), tmp_path / "export.jsonl"
    assert run("audit", "export", STATE, "--observations", listed, "--output", output).code == 0
    assert holds([json.loads(line) for line in output.read_bytes().splitlines()], ROWS)


@pytest.mark.parametrize(
    ("text", "kinds"),
    [("x" * 500, ["cut"]), ("x" * 599, ["cut_or_changed"]), ("y" * 600, ["changed"])],
)
def test_an_old_record_verifies_whole_texts_without_its_raws(tmp_path, text, kinds):
    rows = [row | {"text": text} if (row["source"], row["uuid"]) == ("whole", "a") else row for row in ROWS]
    ran = run("audit", "verify", STATE, saved(tmp_path / "rows.jsonl", rows), "--json", "-")
    assert faults(ran) == [(kind, "whole", 1) for kind in kinds]


def test_an_old_record_says_what_it_cannot_show_until_its_copies_are_seen_again(tmp_path):
    state = shutil.copy(STATE, tmp_path)

    def verified(rows, *options):
        return run("audit", "verify", state, saved(tmp_path / "rows.jsonl", rows), *options, "--json", "-")

    swapped = edited(ROWS, "c", type="assistant")
    ran = verified(swapped)
    assert answers(ran) == [""] and "An earlier release recorded 4 sources" in ran.err
    assert faults(verified(ROWS, "--ignore", "earlier-record")) == []
    assert faults(verified(ROWS[1:])) == [("absent", "fragment", 0)]
    (raws := tmp_path / "raws").mkdir()
    saved(raws / "whole.jsonl", WHOLE)
    assert faults(verified(swapped, "--transcripts", raws)) == [("wrong_type", "whole", 3)]
    assert run("audit", "run", state, write_list(tmp_path, *OBSERVATIONS), 4, "--jobs", 1).code == 0
    assert faults(verified(ROWS)) == [] and faults(verified(swapped)) == [("wrong_type", "whole", 3)]


def test_a_csv_with_a_word_for_null_verifies_with_the_option_that_its_error_names(tmp_path):
    lines = [f"{row['source']},{row['uuid'] or 'NULL'},{row['text'].strip()}\n" for row in ROWS]
    file = saved(tmp_path / "rows.csv", "source,uuid,text\n" + "".join(lines))
    assert "--null 'NULL'" in run("audit", "verify", STATE, file).err
    ignored = [f"--ignore={name}" for name in ("earlier-record", "label", "copy", "sha256")]
    assert run("audit", "verify", STATE, file, "--null", "NULL", *ignored).code == 0


def test_the_report_keeps_what_version_1_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = run("audit", "verify", STATE, saved(Path("rows.jsonl"), without(ROWS, "c")), "--json", "-")
    assert holds(ran.json, report("verification.json"))


def test_accepted_losses_open_whole():
    assert read_accepted(V1 / "accepted.toml") == {"torn": "no backup", "gone": "gelöscht"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "newer"),
        ("accepted-losses", "waivers", "does not have the format"),
        ("no backup", " ", "needs a reason"),
        ("source =", "sources =", "did you mean `source`"),
        ('"gone"', '"torn"', "more than once"),
    ],
)
def test_wrong_accepted_losses_are_refused(tmp_path, old, new, cause):
    text = (V1 / "accepted.toml").read_text(encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_accepted(saved(tmp_path / "accepted.toml", text.replace(old, new)))
