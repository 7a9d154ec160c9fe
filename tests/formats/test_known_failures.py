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
    assert (result.status, result.cases) == ("known", 1)
