from pathlib import Path

from memconform_suite.engine.known import load_known_failures
from tests.memconform_suite.engine.running import LAYER, ORDER, check

LISTED = Path(__file__).parent / "v1" / "known-failures.toml"


def test_version_1_known_failures_open_with_their_cases():
    known = load_known_failures(LISTED)
    assert {id: (entry.reason, entry.stored is not None) for id, entry in known.items()} == {
        ORDER: ("Rows come back newest first.", True),
        LAYER: ("Unknown layers are still admitted.", False),
    }
    (result,) = check("Reverses", known_failures=LISTED).rules
    assert result.status == "known" and result.cases > 1


def test_a_line_with_a_version_2_case_excuses_what_was_recorded():
    listed = Path(__file__).parent / "failures-v2" / "known.toml"
    (line,) = load_known_failures(listed).values()
    assert line.explains.fixed_cases[ORDER] and line.explains.patterns
    assert check("Reverses", known_failures=listed).rules[0].status == "known"
