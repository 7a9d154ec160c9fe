"""Finding and reading the config."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.base.handwritten import checked
from memconform.gate.config import FORMAT, Config, config_type
from memconform.gate.part import all_parts
from memconform.gate.values import expanded
from memconform.parity.waivers import read_waivers
from tests.memconform.rows.test_fuzz import values
from tests.support.rows import entry, run, saved

PARITY = '[parity]\nrows = "rows.jsonl"\n'


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "rows.jsonl", [entry("a")])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("memconform.toml", PARITY),
        ("memconform.toml", PARITY.replace("\n", "\r\n").encode("utf-8-sig")),
        ("memconform.toml", PARITY.encode("utf-16")),
        ("memconform.toml", "# ours\nparity.rows = ['rows.jsonl']"),
        ("memconform.toml", PARITY.replace("[", "[tool.memconform.")),
        ("pyproject.toml", '[project]\nname = "x"\n' + PARITY.replace("[", "[tool.memconform.")),
    ],
)
def test_ordinary_configs_are_found_and_read(tmp_path, name, content):
    saved(tmp_path / name, content)
    ran = run("gate", "--json", "-")
    assert (ran.code, ran.json["parity"]["rows"], list(ran.json["parts"])) == (0, 1, ["parity"])


def test_paths_are_relative_to_the_config_and_reports_to_the_caller(tmp_path):
    (tmp_path / "sub").mkdir()
    saved(tmp_path / "sub/memconform.toml", PARITY.replace("rows.jsonl", "../rows.jsonl"))
    assert run("gate", "sub", "--json", "out.json").code == 0 and (tmp_path / "out.json").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "nothing would be checked"),
        ("[policy]\nforbid_skips = true", "nothing would be checked"),
        (PARITY + "[polcy]", "unknown key `polcy`; did you mean `policy`?"),
        (
            PARITY + "[policy]\nmax-excluded = 1",
            "in policy: unknown key `max-excluded`; did you mean `max_excluded`?",
        ),
        (PARITY + '[policy]\nmax_excluded = "1"', "in policy.max_excluded: Expected `int`, got `str`"),
        (PARITY + "[policy]\nmax_excluded = -1", ">= 0"),
        (PARITY + '[policy]\nrequire_families = ["store"]', "policy.require_families needs [conformance]"),
        ('[conformance]\n[policy]\nrequire_families = ["stores"]', "no family 'stores'"),
        (PARITY + "[policy]\nmax_not_lossless = 0", "policy.max_not_lossless needs [audit]"),
        (PARITY + '[conformance]\nprofile = "fast"', "no profile 'fast'"),
        (PARITY + "[adapter]", "either factory or exec"),
        (PARITY + '[adapter]\nfactory = "absent:x"', "cannot load the adapter"),
        (PARITY + 'after = "rows.jsonl"\n[adapter]\nfactory = "a:b"', "no part would use [adapter]"),
        (PARITY + 'family = "store"', "family needs an [adapter]"),
        (PARITY + '[parity.after_mapping]\nformat = "mem0"', "after_mapping needs after"),
        (PARITY + '[tool.memconform.audit]\nobservations = "o"', "[parity] is outside"),
        (PARITY + PARITY, "not TOML"),
        ("[parity]", "missing key `rows`"),
        ("[parity]\nrows = []", "length >= 1"),
        ('[parity]\nrows = "absent.jsonl"', "[parity]: cannot read absent.jsonl"),
        ('[parity]\nrows = "${MEMCONFORM_TEST_UNSET}"', "MEMCONFORM_TEST_UNSET, which is unset or empty"),
        ("[audit]", "either observations, or"),
        ('[audit]\nobservations = "a\\u0000"', "in audit.observations"),
        ('[snapshots]\ncorpus = "."', "no snapshots yet"),
    ],
)
def test_a_bad_config_exits_2_with_the_cause_and_no_report(tmp_path, content, cause):
    ran = run("gate", saved(tmp_path / "gate.toml", content), "--json", "-")
    assert (ran.code, ran.out) == (2, "") and cause in ran.err


def test_a_key_that_only_allows_something_needs_no_part():
    content = {"conformance": {}, "policy": {"allow_row_warnings": True}}
    assert checked("f", content, FORMAT, config_type(all_parts())).policy.allow_row_warnings


def test_no_config(tmp_path):
    assert "--demo" in run("gate").err
    saved(tmp_path / "pyproject.toml", "[project]")
    ran = run("gate")
    assert ran.code == 2 and "no [tool.memconform]" in ran.err


def test_a_missing_variable_is_told_before_any_part_runs(tmp_path):
    ran = run("gate", saved(tmp_path / "gate.toml", PARITY + '[audit]\nredis = "${MEMCONFORM_TEST_UNSET}"'))
    assert ran.code == 2 and ran.err.startswith("error: ")


def test_variables(monkeypatch):
    monkeypatch.setenv("A", "${B}")
    monkeypatch.setenv("B", "")
    assert expanded("x/${A}/$A/$${A}") == "x/${B}/$A/${A}"
    with pytest.raises(InputError, match="unset or empty"):
        expanded("${B}")


VALID = {"adapter": {"factory": "a:b"}, "parity": {"rows": "r"}, "audit": {"redis": "r"}, "policy": {}}
KEYS = st.sampled_from(["rows", "redis", "mapping", "timeout", "require_families", "max_excluded", "odd"])


@given(st.sampled_from([*VALID, "version", "format"]), KEYS, values, st.booleans())
def test_any_config_is_read_or_refused(section, key, value, is_inside):
    content = VALID | {section: VALID.get(section, {}) | {key: value} if is_inside else value}
    try:
        assert isinstance(checked("f", content, FORMAT, config_type(all_parts())), Config)
    except InputError as error:
        assert str(error).startswith(("f: ", "f has ", "f does not have "))


@given(st.dictionaries(st.sampled_from(["kind", "reason", "record_id", "before", "under"]), values))
def test_any_waiver_is_read_or_refused(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "waivers.json"
    try:
        [waiver] = read_waivers(saved(path, {"waiver": [{"kind": "lost", "reason": "r"} | fields]}))
        assert waiver.reason in str(waiver)
    except InputError as error:
        assert "waivers.json: " in str(error)
