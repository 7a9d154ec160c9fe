"""A record is its scope and its id: replacing and deleting."""

from collections.abc import Iterator
from itertools import product

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    COUNTS,
    OAK,
    OTHER_TEXT,
    TEXT,
    THIRD_TEXT,
    Counted,
    copies,
    partial_matches,
    prose,
    record,
)
from memconform_suite.generators.scopes import confusable_scopes, deep_scope, relatives
from memconform_suite.generators.text import NEARLY_EQUAL
from memconform_suite.rule import Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.latitude import MAX_DEPTH, may_refuse

_JOINERS = ("", ":", "/", "|", ".", "-", "_", "#", ",", " ", "::", "\x1e", "\n")


class Rewrite(Counted, frozen=True):
    old: Record
    new: Record
    one_batch: bool = False
    count: int = 1


def _rewrites() -> Iterator[Rewrite]:
    old = record("r1", ANN, origin="import")
    changed = (
        record("r1", ANN, OTHER_TEXT, origin="import"),
        old,
        record("r1", ANN, layer="episodic", origin="import"),
        record("r1", ANN, salience=0.0, origin="import"),
        record("r1", ANN, salience=1.0, origin="import"),
        record("r1", ANN, origin=""),
        record("r1", ANN, origin="chat"),
        record("r1", ANN, OTHER_TEXT, layer="working", salience=0.1),
        *(record("r1", ANN, text) for text in (TEXT.upper(), TEXT + " ", next(partial_matches(TEXT)), "?!")),
    )
    for one_batch, new in product((False, True), changed):
        yield Rewrite(old, new, one_batch)
    yield Rewrite(record("r1", ANN, prose(1000, "first")), record("r1", ANN, prose(1000, "other")))
    yield from (Rewrite(old, changed[0], count=count) for count in (3, 35, COUNTS[-1]))


@rule("store.rewrite-replaces", level=STRICT, cases=[Enumerated(_rewrites)], promises=["rewrites"])
def writing_again_replaces(adapter: Adapter, case: Rewrite) -> None:
    """Writing a scope and an id again replaces that record in every field, from the flush on.

    Usual cause: a fresh key for each write, an insert that ignores conflicts, an update of some columns
    only, or a search index that keeps the old text. A store that never replaces says `"rewrites": False`.
    """
    store = CheckedStore(adapter)
    old, new = (_under_ids(case.count, each) for each in (case.old, case.new))
    if not case.one_batch:
        store.publish(old)
        store.check_all()
    batch = store.write(old + new if case.one_batch else new)
    store.check_all()
    store.flush(batch)
    store.check_all()
    store.publish([record("next", ANN, case.old["text"])])
    store.check_recall(ANN, case.old["text"], limit=1)  # what was replaced uses up none of the limit
    store.publish(old[:3])
    store.check_all()


def _under_ids(count: int, original: Record) -> list[Record]:
    return [{**original, "record_id": f"r{number}"} for number in range(1, count + 1)]


class TwoRecords(Case, frozen=True):
    scope: Scope
    other_scope: Scope
    record_id: str = "r1"
    other_id: str = "r1"


def _neighbours() -> Iterator[TwoRecords]:
    """Two records that a careless key takes for one."""
    yield from (TwoRecords(ANN, BOB), TwoRecords(ACME, OAK))
    yield from (TwoRecords(ANNS_SESSION, other) for other in relatives(ANNS_SESSION)[1:])
    yield TwoRecords([["tenant", "a/b"], ["user", "c"]], [["tenant", "a"], ["user", "b/c"]])
    deepest = deep_scope(MAX_DEPTH)
    yield TwoRecords(deepest, [*deepest[:-1], [deepest[-1][0], "other"]])
    yield from (TwoRecords(one, other) for one, other in confusable_scopes())
    for mark in _JOINERS:
        yield TwoRecords([["tenant", f"a{mark}b"]], [["tenant", "a"]], "c", f"b{mark}c")
        yield TwoRecords(ANN, ACME, "r1", mark.join(["user", "ann", "r1"]))
    for within, between in (":/", "=/", ":|", "=,", "\x1f\x1f", "\x1f:", "\x1f/", "\x1f|"):
        yield TwoRecords(ANN, ACME, "r1", f"user{within}ann{between}r1")


@rule("store.identity-includes-scope", level=STRICT, cases=[Enumerated(_neighbours)], promises=["scopes"])
def identity_includes_the_scope(adapter: Adapter, case: TwoRecords) -> None:
    """The same id in another scope is another record. Where ids are global, a store may keep just one of the
    two, with its own scope and its own text.

    Usual cause: a key of the id alone, or of the tenant and the id; a key that joins scope and id with a
    mark that either may hold; or merging recalled rows by id. One key for all scopes is `"ids": "global"`.
    """
    store = CheckedStore(adapter)
    first = store.publish([record(case.record_id, case.scope)])
    second = record(case.other_id, store.scopes.fit(case.other_scope), OTHER_TEXT)
    is_apart = first.state == "flushed" and first.records[0]["scope"] != second["scope"]
    if adapter.traits.ids == "global" and case.record_id == case.other_id and is_apart:
        store.contest(first.records[0], second)
        store.check_all()
        return
    store.publish([second])
    store.check_all()
    store.publish([record(case.record_id, case.scope), record(case.other_id, case.other_scope)])
    store.check_all()


@rule(
    "store.delete-exact-scope",
    level=STRICT,
    breadth=1,
    cases=[Enumerated(_neighbours)],
    needs=["delete"],
    promises=["scopes", "scoped_deletes"],
)
def delete_stays_in_its_scope(adapter: Adapter, case: TwoRecords) -> None:
    """`delete` removes records at exactly the scope given: not at an ancestor, a descendant or a sibling.

    Usual cause: deleting by id, or by tenant and id; or reusing the filter of recall. A store in which an
    id alone names a record says `"scoped_deletes": False`.
    """
    store = CheckedStore(adapter)
    one = record(case.record_id, store.scopes.fit(case.scope))
    other = record(case.other_id, store.scopes.fit(case.other_scope), OTHER_TEXT)
    for owned, foreign in ((one, other), (other, one)):
        if store.publish([owned]).state == "refused":
            return
        store.check_all()
        if not may_refuse(foreign):
            store.delete(foreign["scope"], [foreign["record_id"]])
        store.check_all()
    store.publish([one])
    store.delete(other["scope"], [other["record_id"]])
    store.check_all()


class Deletion(Case, frozen=True):
    kept: list[str]
    deleted: list[str]
    unknown: list[str] = []  # noqa: RUF012 (msgspec copies an empty default)
    more_deleted: int = 0


def _deletions() -> Iterator[Deletion]:
    yield from (Deletion([], ["a"]), Deletion(["b"], ["a"]), Deletion(["b"], ["a", "c"]), Deletion(["a"], []))
    yield from (Deletion(["b"], [], ["x"]), Deletion(["b"], ["a", "c"], ["x"]), Deletion(["a", "b"], ["a,b"]))
    for one, other in NEARLY_EQUAL:
        yield from (Deletion([one], [other]), Deletion([other], [one]))
    yield from (Deletion(["b"], [id]) for id in ("it's", '"', "' OR ''='", "a\\"))
    yield from (Deletion(["m"], ["z"], more_deleted=count) for count in (12, 130, COUNTS[-1]))


@rule("store.delete-named-records", level=STRICT, cases=[Enumerated(_deletions)], needs=["delete"])
def delete_removes_the_named_records(adapter: Adapter, case: Deletion) -> None:
    """`delete` removes every record that it names and no other, and their ids may be written again.

    Usual cause: an empty list read as no filter, ids matched loosely, a search index or cache that keeps
    the row, a tombstone that outlives it, or deleting only one page of the ids.
    """
    store = CheckedStore(adapter)
    doomed = [*copies(case.more_deleted, ANN, name="d"), *(record(id, ANN) for id in case.deleted)]
    if store.publish([*doomed, *(record(id, ANN) for id in case.kept)]).state == "refused":
        return
    store.check_all()
    store.delete(ANN, [*case.unknown, *(each["record_id"] for each in doomed)])
    store.check_all()
    store.check_recall(store.scopes.widest([ANN, ANNS_SESSION, ACME]), next(partial_matches(TEXT)))
    store.check_recall(ANN, TEXT, limit=1)  # what was deleted uses up none of the limit
    store.publish([record("next", BOB, THIRD_TEXT), *doomed[-2:]])
    store.check_all()
