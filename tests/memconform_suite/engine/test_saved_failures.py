import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memconform_suite import AdapterSpec, CheckSettings, UsageError, run_check
from memconform_suite.engine.check import replay
from memconform_suite.engine.saved import SavedAdapter, load_failure
from tests.memconform_suite.engine.adapters import Correct
from tests.memconform_suite.engine.running import ADAPTERS, LAYER, ORDER, check
from tests.support.commands import REPOSITORY, memconform

DOCUMENT = json.loads((REPOSITORY / "tests/formats/v1/failure.json").read_text())

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["$float", *DOCUMENT]), inner)
    ),
    max_leaves=5,
)


def test_a_saved_failure_repeats_until_the_adapter_is_mended(tmp_path):
    failure = check("Reverses", failures_folder=tmp_path).rules[0].failure
    saved = load_failure(Path(failure.saved))
    again = replay(saved, saved.adapter.spec({}, None)).rules[0].failure
    assert (again.calls, again.expected, again.actual) == (failure.calls, failure.expected, failure.actual)
    assert replay(saved, AdapterSpec(f"{ADAPTERS}:Correct")).ok


def test_a_folder_that_cannot_be_written_does_not_cost_the_verdict(tmp_path):
    (tmp_path / "file").touch()
    failure = check("Reverses", failures_folder=tmp_path / "file" / "failures").rules[0].failure
    assert failure.saved is None
    assert "could not be saved" in failure.notes[0]


def test_secrets_are_neither_shown_nor_saved():
    options = {
        "url": "postgresql://ann:hunter2@db/x",
        "api_key": "hunter2",
        "dsn": "password=hunter2",
        "n": "1",
    }
    spec = AdapterSpec("mine:make", options=options)
    saved = SavedAdapter.of(spec)
    assert "hunter2" not in spec.command_line() + repr(saved)
    assert "url=postgresql://ann:***@db/x" in spec.command_line()
    with pytest.raises(UsageError, match="give --option url=VALUE again"):
        saved.spec({}, None)
    with pytest.raises(UsageError, match="give the command again"):
        SavedAdapter.of(AdapterSpec(command="serve redis://:a/b@host")).spec({}, None)
    assert saved.spec({key: options[key] for key in ("url", "api_key", "dsn")}, None) == spec


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "from a newer release"),
        ({"version": None}, "no valid version"),
        ({"format": "memconform-check"}, "does not have the format"),
        ({"rule": "admission.gone"}, "there is no rule"),
        ({"case": 5}, "is damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, change, message):
    (tmp_path / "saved.json").write_text(json.dumps(DOCUMENT | change))
    with pytest.raises(UsageError, match=message):
        load_failure(tmp_path / "saved.json")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(list(DOCUMENT)), json_values, max_size=2), st.integers(0, 3000))
def test_only_our_own_errors_come_out(tmp_path, change, cut):
    text = json.dumps(DOCUMENT | change)
    for content in (text, text[:cut]):
        (tmp_path / "saved.json").write_text(content)
        with suppress(UsageError):
            assert load_failure(tmp_path / "saved.json").rule == DOCUMENT["rule"]


class Switched(Correct):
    """Is broken while a file exists, so that a fix does not change the adapter's name."""

    def __init__(self, workdir, switch):
        self.step = -1 if Path(switch).exists() else 1

    def admit(self, entries):
        return super().admit(entries[:: self.step])


def test_a_saved_failure_is_tried_first_and_cleared_once_it_is_fixed(tmp_path):
    (switch := tmp_path / "broken").touch()
    others = Path(check("Reverses", failures_folder=tmp_path).rules[0].failure.saved)
    (damaged := tmp_path / f"{ORDER}-00000000.json").write_text("{")
    spec = AdapterSpec(f"{__name__}:Switched", options={"switch": str(switch)})
    usual = CheckSettings(rules=[LAYER, ORDER], jobs=1, profile="quick", failures_folder=tmp_path)
    (first,) = run_check(spec, usual).with_status("failed")

    order = []
    (again,) = run_check(spec, usual, lambda rule, _: order.append(rule.id)).with_status("failed")
    assert (order, again.cases) == ([ORDER, LAYER], 1)
    assert (again.clue, again.failure.saved) == (first.clue, first.failure.saved)

    switch.unlink()
    fixed = run_check(spec, usual)
    assert fixed.ok and sum(rule.cleared for rule in fixed.rules) == 1
    assert set(tmp_path.iterdir()) == {others, damaged}


def test_replay_takes_a_folder(tmp_path):
    assert "there is no saved failure" in memconform("replay", tmp_path).stderr
    check("Reverses", failures_folder=tmp_path)
    check("Misbehaves", options={"how": "raises"}, failures_folder=tmp_path)
    done = memconform("replay", tmp_path)
    assert done.returncode == 1 and "2 of 2 cases failed" in done.stdout
    assert memconform("replay", tmp_path, "--adapter", f"{ADAPTERS}:Correct").returncode == 0
