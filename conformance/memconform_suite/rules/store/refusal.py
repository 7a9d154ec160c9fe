"""The few values that a store may refuse."""

from collections.abc import Iterator
from contextlib import suppress

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import STRICT
from memconform_suite.expect import because
from memconform_suite.failures import Crashed
from memconform_suite.generators.records import ACME, ANN, OAK, OTHER_TEXT, TEXT, THIRD_TEXT, copies, record
from memconform_suite.generators.store_values import refusable_groups
from memconform_suite.rule import Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import WrittenRecord


class Risky(Case, frozen=True):
    """Each of `odd` is written in a batch of its own, behind `before` ordinary records."""

    odd: list[WrittenRecord]
    before: int = 1


def _risky() -> Iterator[Risky]:
    yield from (Risky(group) for group in refusable_groups())
    for text in ("", "a\x00b", "a\ud83d"):
        yield from (Risky([record("odd", ANN, text)], before) for before in (0, 130))


@rule("store.exact-or-refused", level=STRICT, cases=[Enumerated(_risky)])
def stored_exactly_or_refused(adapter: Adapter, case: Risky) -> None:
    """An empty or oversized value, a NUL or a lone surrogate is stored exactly, or is refused at `write`.
    A refused batch leaves nothing, and harms nothing. A blank cue leaks nothing.

    Usual cause: cutting or cleaning the value, skipping its record, letting the driver's error escape, or
    checking each record only after those before it have been written.
    """
    store = CheckedStore(adapter)
    store.publish([record("r1", ACME, OTHER_TEXT)])
    bystander = store.write([record("pending", ACME, THIRD_TEXT)])
    for number, odd in enumerate(case.odd):
        store.publish([*copies(case.before, ACME), odd, record(f"after{number}", ACME)])
        store.check_recall(store.scopes.widest([ACME, ANN]), TEXT)
    store.flush(bystander)
    store.publish([record("next", ACME, THIRD_TEXT)])
    store.publish([])
    store.check_all()
    # The contract does not say that a blank cue must be answered. But an answer must be right.
    for blank in ("", " "):
        with suppress(Crashed), because("taking a blank cue for no filter at all, also none of scope."):
            store.check_recall(OAK, blank, refusable=True)
