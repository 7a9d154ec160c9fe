"""Taking over what an older version wrote."""

from collections.abc import Iterator

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import STRICT
from memconform_suite.generators.records import ACME, ANN, ANNS_SESSION, BOB, LAYERS, phrase, publish, record
from memconform_suite.races.handover import upgrading
from memconform_suite.rule import Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import Delete, History, Operation, Reopen, WrittenRecord
from memconform_suite.store_model.playing import play

# Names that two releases tend to escape, fold or normalise differently.
_ODD_NAMES = ("MiXed", "a/b", "a.b", "ann@Example.com", "caf\u00e9", "cafe\u0301", "記憶", "007")


class Upgrade(Case):
    by_old: History
    by_new: History

    def smaller(self) -> Iterator["Upgrade"]:
        yield from (Upgrade(self.by_old, less) for less in self.by_new.smaller())
        yield from (Upgrade(less, self.by_new) for less in self.by_old.smaller())


def _reworded(old: WrittenRecord, number: int) -> WrittenRecord:
    return {**old, "text": phrase(number)}


def _upgrade(changed: list[WrittenRecord], others: list[WrittenRecord]) -> Upgrade:
    """Each version replaces and deletes records. The new one also adds some, whose counters start again."""
    gone, rewritten = record("gone", ANN, phrase(100)), record("rewritten", ANN, phrase(101))
    by_old: list[Operation] = [
        publish(*changed, *others, gone, rewritten),
        publish(_reworded(rewritten, 102)),
        Delete(ANN, ["gone"]),
    ]
    by_new: list[Operation] = [
        publish(record("new", ANN, phrase(103)), record("new", BOB, phrase(104))),
        publish(*(_reworded(each, 200 + at) for at, each in enumerate(changed[::2]))),
        *(Delete(each["scope"], [each["record_id"]]) for each in changed[1::2]),
    ]
    return Upgrade(History(by_old), History(by_new))


def _upgrades() -> Iterator[Upgrade]:
    scopes = (ANN, BOB, ACME, ANNS_SESSION, ANN)
    varied = [
        record(f"v{at}", scope, phrase(10 + at), layer=layer, salience=at / 7, origin=f"Chat {at}")
        for at, (scope, layer) in enumerate(zip(scopes, LAYERS, strict=True))
    ]
    many = [record(f"m{number}", ANN, phrase(20 + number % 3)) for number in range(130)]  # more than a page
    yield _upgrade([record("r1", ANN, phrase(1)), record("r2", ANN, phrase(2))], [*varied, *many])
    odd = [
        record(f"{name}{at}", [*ACME, ["user", name]], f"{phrase(30 + 2 * number + at)} {name}")
        for number, name in enumerate(_ODD_NAMES)
        for at in range(2)
    ]
    yield _upgrade(odd, [])


@rule(
    "store.upgrade", level=STRICT, cases=[Enumerated(_upgrades)], needs=["durable"], since=2, is_upgrade=True
)
def the_new_version_takes_over_the_store(adapter: Adapter, case: Upgrade) -> None:
    """The new version serves, replaces and deletes what the old one wrote, as if it had written it.

    Usual cause: another embedder, key, file name or schema, and no step that converts what is there.
    It runs only with `--written-by`.
    """
    with upgrading(adapter, "store"):
        store = CheckedStore(adapter)
        play(store, case.by_old)
        for history in (History([Reopen()]), case.by_new, History([Reopen()])):
            play(store, history)
