"""Taking over the record that an older version wrote."""

from collections.abc import Iterator

from memconform_suite.audit_model import steps
from memconform_suite.audit_model.history import History, Reopen, Run
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.generators.histories import seen
from memconform_suite.races.handover import upgrading
from memconform_suite.rule import Enumerated, rule


def _named(*sightings: Sighting) -> tuple[Sighting, ...]:
    return tuple(sighting.but(source=f"s{number}") for number, sighting in enumerate(sightings))


def _upgrades() -> Iterator[History]:
    held = _named(seen(), seen(vectors=1), seen(preview=3), seen(2), seen(3, preview=2), seen(2, "torn"))
    # Higher, other, a raw that lacks what the preview showed, longer, lower, and mended.
    later = _named(seen(preview=1), seen(vectors=3), seen(1), seen(3), seen(preview=1), seen(3))
    yield History((Run(held, advance=5), Reopen(), Run(held), Run(later, advance=0), Run(later), Reopen()))


@rule(
    "audit.upgrade", level=STRICT, cases=[Enumerated(_upgrades)], needs=["durable"], since=2, is_upgrade=True
)
def the_new_version_takes_over_the_record(adapter: Adapter, history: History) -> None:
    """The new version reports, certifies and goes on from the record that the old one wrote, with its
    revision and its evidence.

    Usual cause: another file name, or another way to hash rows, so that a repeated run is no replay.
    It runs only with `--written-by`.
    """
    with upgrading(adapter, "audit"):
        steps.expect_every_sentence(adapter, history)
