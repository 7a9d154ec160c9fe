import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memconform_suite import UsageError
from memconform_suite.engine.known import load_known_failures
from tests.memconform_suite.engine.running import LAYER, ORDER, check

LINE = f'"{ORDER}" = "sorts by salience, café"\n'


@pytest.fixture
def listed(tmp_path):
    path = tmp_path / "known.toml"
    path.write_text(LINE, encoding="utf-8")
    return path


def outcome(adapter, listed, **settings):
    result = check(adapter, known_failures=listed, **settings)
    assert result.ok == (result.rules[0].status != "failed")
    return result.rules[0]


def test_the_first_failure_is_stored_and_the_other_cases_still_run(listed):
    first = outcome("Reverses", listed)
    assert (first.status, first.reason) == ("known", "sorts by salience, café")
    stored = listed.with_name("known.cases") / f"{ORDER}.json"
    before = stored.read_bytes()
    again = outcome("Reverses", listed, seed=7)
    assert again.status == "known" and again.cases > 5
    assert stored.read_bytes() == before


@pytest.mark.parametrize("has_stored_case", [False, True])
def test_one_that_now_passes_fails_the_run(listed, has_stored_case):
    if has_stored_case:
        outcome("Reverses", listed)
    result = outcome("Correct", listed)
    assert (result.status, result.failure) == ("failed", None)
    assert "now passes. Remove it" in result.reason


def test_it_does_not_excuse_another_case(listed):
    outcome("Reverses", listed)
    result = outcome("Misbehaves", listed, options={"how": "raises"})
    assert result.status == "failed"
    assert "its stored case now passes, but another fails" in result.reason


def test_it_does_not_excuse_another_kind_of_failure(listed):
    outcome("Misbehaves", listed, options={"how": "refuses"})
    result = outcome("Misbehaves", listed, options={"how": "raises"})
    assert result.status == "failed"
    assert "now fails in another way" in result.reason


def test_a_defect_that_no_single_case_shows_stays_known(listed):
    assert [outcome("TiresOut", listed).status for _ in range(2)] == ["known", "known"]


def test_a_strict_case_is_not_replayed_at_core(listed):
    outcome("Reverses", listed)
    stored = listed.with_name("known.cases") / f"{ORDER}.json"
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"level": "strict"}))
    assert outcome("Correct", listed, level="core").status == "passed"


def test_a_listed_rule_that_is_not_selected_changes_nothing(listed):
    assert outcome("Correct", listed, rules=[LAYER]).status == "passed"


@pytest.mark.parametrize(
    "content",
    [
        LINE.encode("utf-8-sig"),
        LINE.encode("utf-16"),
        LINE.encode("utf-16-be"),
        f"# why\n\n  {LINE}\n".replace("\n", "\r\n").encode(),
        LINE.replace('"', "", 2).encode(),
        LINE.replace('"', "'").rstrip().encode(),
        LINE.replace('"admission.', '[admission]\n"').encode(),
        f'format = "memconform-known-failures"\nversion = 1\n{LINE}'.encode(),
    ],
)
def test_files_as_people_save_them(listed, content):
    listed.write_bytes(content)
    assert {id: known.reason for id, known in load_known_failures(listed).items()} == {
        ORDER: "sorts by salience, café"
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINE.encode("cp1252"), "line 1: not valid utf-8"),
        (f"{ORDER}: a reason".encode(), "not TOML with lines such as"),
        (f'"{ORDER}" = " "'.encode(), "needs a reason"),
        (f'"{ORDER}" = true'.encode(), "needs a reason"),
        (f'{LINE}{ORDER} = "again"'.encode(), "listed twice"),
        (b'"admission.order" = "x"', "there is no rule"),
        (b"version = 2", "from a newer release"),
        (b'version = "1"', "no valid version"),
        (b'format = "other"', "does not have the format"),
        (b"a = " + b"[" * 100_000, "nested too deeply"),
        (b"#" * (2 << 20), "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(listed, content, message):
    listed.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load_known_failures(listed)


PIECES = [
    f'"{ORDER}"',
    ORDER,
    "admission",
    "version",
    "format",
    " = ",
    '"x"',
    "1",
    "\n",
    *"[]{}.,#",
    "\ufeff",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary() | st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces).encode()))
def test_only_our_own_errors_come_out(listed, content):
    listed.write_bytes(content)
    with suppress(UsageError):
        assert all(known.reason for known in load_known_failures(listed).values())
