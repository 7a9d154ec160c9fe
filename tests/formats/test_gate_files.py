"""Version 1 of the config, waivers and `admit`'s answer opens whole, and the reports keep their keys."""

import json
import tomllib
from pathlib import Path

import msgspec
import pytest

from memconform.base.errors import InputError
from memconform.gate.config import read_config
from memconform.parity import read_waivers
from memconform.rows import RowReader
from tests.support.rows import ANN, entry, node, record, run, saved, wire

V1 = Path(__file__).parent / "v1"
ROWS = [entry("a", ANN), node("b", scope_path=wire(ANN)), entry("c", layer="?")]


def holds(whole, part):
    """Whether all of `part` is in `whole`, which may have gained keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize(
    ("name", "read"),
    [("memconform.toml", read_config), ("waivers.toml", lambda path: {"waiver": read_waivers(path)})],
)
@pytest.mark.parametrize("folder", [V1, V1.with_name("parity-v1")], ids=["first keys", "later keys"])
def test_hand_written_files_open_whole(folder, name, read):
    written = tomllib.loads((folder / name).read_text())
    del written["format"], written["version"]
    assert holds(msgspec.to_builtins(read(folder / name)), written)


@pytest.mark.parametrize(("name", "read"), [("memconform.toml", read_config), ("waivers.toml", read_waivers)])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "newer"),
        ("version = 1", 'version = "1"', "no valid version"),
        ('t = "memconform', 't = "x', "does not have the format"),
    ],
)
def test_other_versions_and_formats_are_refused(tmp_path, name, read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path / name, (V1 / name).read_text().replace(old, new)))


def test_the_answer_of_admit_is_read_as_migrated_rows(tmp_path):
    text = (V1 / "admission.json").read_text()
    assert run("admit", V1 / "admission.json", "--json", "-").json["admitted"] == json.loads(text)["admitted"]
    for other in ('"version": 2,', ""):
        with pytest.raises(InputError, match="only version 1"):
            list(RowReader(saved(tmp_path / "other.json", text.replace('"version": 1,', other))))


def without_wording(item):
    """Sentences for people may be reworded, but must still be there."""
    return item | {key: bool(item[key]) for key in item.keys() & {"message", "detail"}}


def test_reports_keep_what_version_1_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "rows.jsonl", ROWS)
    saved(tmp_path / "after.jsonl", [record("a"), record("b", ANN, "other"), record("d")])
    config = '[parity]\nrows = "rows.jsonl"\nafter = "after.jsonl"\nafter_mapping.ignore = ["vector"]'
    saved(tmp_path / "memconform.toml", f'{config}\nmapping.ignore = ["label"]')
    admission, gate = run("admit", "rows.jsonl", "--json", "-").json, run("gate", "--json", "-").json
    assert holds(admission, json.loads((V1 / "admission.json").read_text()))
    old = json.loads((V1 / "gate-report.json").read_text(), object_hook=without_wording)
    assert holds(json.loads(json.dumps(gate), object_hook=without_wording), old)
    answers = "--after-ignore", "vector", "--ignore", "label"
    assert (
        run("parity", "rows.jsonl", "--after", "after.jsonl", *answers, "--json", "-").json == gate["parity"]
    )
