"""Admission remembers nothing."""

from collections.abc import Iterator

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.entries import call_histories, large_batch
from memconform_suite.generators.lookalikes import neighbouring_rows
from memconform_suite.generators.rows import Batch, Calls, good_row
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission.judging import ALL_FIELDS, expect_admitted, expect_named
from memconform_suite.rules.admission.salience import expect_same_salience


def _pairs_in_turn(strict: bool) -> Iterator[Calls]:
    for reopen in (False, True):
        for pair in neighbouring_rows(strict=strict):
            for first, second in (pair, pair[::-1]):
                yield Calls([Batch([first]), Batch([second]), Batch([first])], reopen)


def _histories() -> Iterator[Calls]:
    one = Batch([good_row("m1")])
    yield Calls([one, one, Batch([]), one])
    yield from _pairs_in_turn(strict=False)
    for importance in (1, 10):
        other = good_row("m1").edited({"importance": importance})
        yield Calls([Batch([good_row("m2")]), Batch([other]), one])
    rows = large_batch(300, bad_every=7).rows
    yield Calls([Batch(rows), Batch(rows[::-1]), one])
    yield Calls([Batch([row]) for row in (*rows[:130], *rows[:5])])


@rule(
    "admission.calls-independent",
    level=CORE,
    is_about_sequence=True,
    cases=[
        Enumerated(_histories),
        Drawn(call_histories(), 25),
        Enumerated(lambda: _pairs_in_turn(strict=True), STRICT),
        Drawn(call_histories(strict=True), 15, STRICT),
    ],
)
def calls_are_independent(adapter: Adapter, calls: Calls) -> None:
    """An answer owes nothing to an earlier call, whether or not the adapter was reopened since.

    Usual cause: a cache keyed by id or by path, a remembered tenant, or a list that is never emptied.
    """
    salience_of: dict[str, float] = {}
    for number, batch in enumerate(calls.batches):
        if calls.reopen and number:
            adapter.reopen()
        answer = expect_admitted(adapter, batch, *ALL_FIELDS)
        expect_named(batch.rows, answer)
        if len(batch.rows) == len(answer["admitted"]) == 1:
            entry, salience = batch.rows[0].entry, answer["admitted"][0]["salience"]
            earlier = salience_of.setdefault(repr({**entry, "id": "", "content": ""}), salience)
            expect_same_salience(salience, earlier, about="the salience, against that of an earlier call")
