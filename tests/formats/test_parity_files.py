"""Each version of a store's snapshot and of a mapping file opens whole, and the report keeps its keys."""

import json
import tomllib
from pathlib import Path

import msgspec
import pytest

from memconform.base.errors import InputError
from memconform.parity import read_waivers
from memconform.parity.mapping import read_pins
from memconform.parity.snapshots.stored import StoreSnapshot
from tests.formats.test_gate_files import holds
from tests.support.commands import memconform
from tests.support.rows import saved

V1 = Path(__file__).parent / "parity-v1"
V2 = V1.with_name("parity-v2")
FOR_PEOPLE = ("title", "advice", "detail", "compared", "not_compared", "route", "memconform")


@pytest.mark.parametrize(("store", "causes"), [("Store", 0), ("changed", 1)])
def test_a_snapshot_still_judges_texts_fields_vectors_and_cues(store, causes):
    options = ("--cues", "cues.txt", "--min-overlap", 1, "--json", "-")
    ran = memconform("parity", "store.parquet", "--after", f"store.py:{store}", *options, cwd=V1)
    assert (ran.returncode, ran.stderr.count("[changed]")) == (causes, causes)
    assert "the direction of 3 vectors" in ran.stderr and "overlap by 100%" in ran.stderr
    assert {"what": "the search settings", "why": "the snapshot is of version 1, which lacks them"} in (
        json.loads(ran.stdout)["not_compared"]
    )
    report = json.loads(
        (V1 / "report.json").read_text(),
        object_hook=lambda fields: {key: value for key, value in fields.items() if key not in FOR_PEOPLE},
    )
    assert holds(json.loads(ran.stdout), report) == bool(causes)


@pytest.mark.parametrize(
    ("store", "verdict", "says"),
    [
        ("Store", "passed", "the old store served the same rows"),
        ("starved", "failed", "fewer-results"),
        ("leaking", "failed", "store-leaks"),
    ],
)
def test_version_2_keeps_what_searches_found(store, verdict, says):
    options = ("--cues", "cues.txt", "--json", "-")
    ran = memconform("parity", "searches.parquet", "--after", f"store.py:{store}", *options, cwd=V2)
    assert json.loads(ran.stdout)["verdict"] == verdict and says in ran.stdout


@pytest.mark.parametrize(
    ("store", "verdict", "says"),
    [
        ("dot", "passed", "the metric, dot"),
        ("cosine", "failed", "the metric dot became cosine"),
        ("rescaled", "failed", "vector-rescaled"),
    ],
)
def test_version_2_keeps_the_settings_and_the_lengths(store, verdict, says):
    ran = memconform("parity", "settings.parquet", "--after", f"store.py:{store}", "--json", "-", cwd=V2)
    assert json.loads(ran.stdout)["verdict"] == verdict and says in ran.stdout


def test_a_cut_snapshot_is_named_as_damaged(tmp_path):
    cut = saved(tmp_path / "cut.parquet", (V1 / "store.parquet").read_bytes()[:500])
    with pytest.raises(InputError, match=r"cut\.parquet is damaged: [^/]*$"):
        StoreSnapshot.at(cut)


def test_a_snapshot_from_a_newer_release_is_refused(tmp_path):
    content = (V1 / "store.parquet").read_bytes().replace(b'"version": 1', b'"version": 9')
    ran = memconform("parity", saved(tmp_path / "new.parquet", content), "--after", "store.py:Store", cwd=V1)
    assert ran.returncode == 2 and "newer release" in ran.stderr


def test_a_mapping_opens_whole_and_a_newer_one_is_refused(tmp_path):
    text = (V1 / "mapping.toml").read_text()
    read = msgspec.json.decode(msgspec.json.encode(read_pins(V1 / "mapping.toml")))
    assert {"format": "memconform-mapping", "version": 1, **read} == tomllib.loads(text)
    with pytest.raises(InputError, match="newer release"):
        read_pins(saved(tmp_path / "new.toml", text.replace("version = 1", "version = 2")))


def test_a_waiver_for_a_cause_that_is_now_a_question_still_opens(tmp_path):
    text = '[[waiver]]\ncause = "other-embedder"\nreason = "A new model."\n'
    assert [waiver.cause for waiver in read_waivers(saved(tmp_path / "w.toml", text))] == ["other-embedder"]
