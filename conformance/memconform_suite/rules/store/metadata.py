"""A record's `metadata`, for stores that promise to keep it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hypothesis import strategies as st

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.records import ANN, BOB, OTHER_TEXT, TEXT, record
from memconform_suite.generators.store_values import (
    JSON_VALUES,
    ORDINARY_JSON,
    RESERVED_NAMES,
    SAFE_INTEGER,
    refusable_json,
)
from memconform_suite.generators.text import AWKWARD_TEXTS, texts
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore

Metadata = dict[str, Any]


class Annotated(Case, frozen=True):
    metadata: Metadata
    names_another_owner: bool = False
    reopen: bool = False


def _ordinary() -> Iterator[Annotated]:
    yield from (Annotated({"topic": value}) for value in ORDINARY_JSON)
    yield from (Annotated({}), Annotated({f"key{number}": number for number in range(130)}))
    yield Annotated({}, names_another_owner=True)
    yield from (Annotated({name: "mine"}) for name in RESERVED_NAMES)


def _odd() -> Iterator[Annotated]:
    yield from (Annotated({"topic": value}, reopen=True) for value in ORDINARY_JSON)
    yield from (Annotated({text: text}) for text in AWKWARD_TEXTS)
    yield from (Annotated({"a.b": 1, "a": {"b": 2}}), Annotated({"Topic": 1, "topic": 2}))


def _drawn() -> st.SearchStrategy[Annotated]:
    numbers = st.integers(-SAFE_INTEGER, SAFE_INTEGER) | st.floats(-1e9, 1e9, allow_subnormal=False)
    values = st.recursive(
        st.none() | st.booleans() | numbers | texts(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts(), inner, max_size=3),
        max_leaves=6,
    )
    return st.dictionaries(texts(), values, max_size=3).map(Annotated)


def _check_annotated(adapter: Adapter, cases: list[Annotated], *, then_reopen: bool = False) -> None:
    store = CheckedStore(adapter, excuses_misses=False)
    for number, case in enumerate(cases):
        metadata = dict(case.metadata)
        for kind, id in store.scopes.fit(BOB) if case.names_another_owner else ():
            metadata |= {kind: id, f"{kind}_id": id}
        annotated = record(f"r{2 * number + 1}", ANN, metadata=metadata)
        store.publish([annotated, record(f"r{2 * number + 2}", ANN, OTHER_TEXT)])
        if case.reopen:
            store.reopen()
    store.check_recall(BOB, TEXT)
    store.check_all()
    store.check_listing(ANN)
    if then_reopen:
        store.reopen()
        store.check_all()


_fixed = partial(Enumerated, together=_check_annotated, can_share=lambda case: not case.reopen)


@rule(
    "store.metadata-unchanged",
    level=CORE,
    cases=[_fixed(_ordinary), _fixed(_odd, STRICT), Drawn(_drawn(), 30, STRICT)],
    promises=["metadata"],
    since=2,
)
def metadata_is_unchanged(adapter: Adapter, case: Annotated) -> None:
    """Metadata comes back as it was written. It changes no other field, no other record and no owner.

    Usual cause: flattening nested values, dropping nulls, turning values into strings, or keeping the user's
    keys beside the store's own.
    """
    _check_annotated(adapter, [case])


def _any_json() -> Iterator[Annotated]:
    rare = JSON_VALUES[len(ORDINARY_JSON) :]
    yield from (Annotated({"topic": value}) for value in (*rare, *refusable_json()))
    yield from (Annotated(value) for value in (*JSON_VALUES, *refusable_json()) if isinstance(value, dict))


@rule(
    "store.metadata-any-json",
    level=STRICT,
    breadth=1,
    cases=[Enumerated(_any_json, together=partial(_check_annotated, then_reopen=True))],
    promises=["metadata"],
    since=3,
)
def any_json_is_kept(adapter: Adapter, case: Annotated) -> None:
    """Any JSON comes back exactly: long integers, tiny and huge numbers, deep nesting, and keys and strings
    that look like something else. Only what the contract lists as rare may be refused at `write` instead.

    Usual cause: numbers kept as doubles, flattening with dots, a decoder that revives dates or typed objects,
    or letting the driver's error escape.
    """
    _check_annotated(adapter, [case], then_reopen=True)


class Reannotated(Case, frozen=True):
    old: Metadata
    new: Metadata
    new_text: bool = False


def _reannotated() -> Iterator[Reannotated]:
    old = {"topic": "tea", "place": {"city": "Oslo", "floor": 1}, "tags": ["a", "b"]}
    changes: tuple[Metadata, ...] = (
        {"topic": "coffee"},
        {"topic": None},
        {"place": {"city": "Rome"}},
        {"tags": ["c"]},
    )
    for new_text in (False, True):
        yield from (Reannotated(old, new, new_text) for new in ({"topic": "tea"}, {}))
        yield from (Reannotated(old, old | change, new_text) for change in changes)
        yield from (Reannotated({}, old, new_text), Reannotated({"done": 1}, {"done": True}, new_text))


@rule(
    "store.metadata-replaced",
    level=STRICT,
    cases=[Enumerated(_reannotated)],
    promises=["metadata", "rewrites"],
    since=2,
)
def metadata_is_replaced(adapter: Adapter, case: Reannotated) -> None:
    """Writing a record again replaces all of its metadata: no old key remains.

    Usual cause: an upsert that merges, or one that takes empty metadata for no change.
    """
    store = CheckedStore(adapter)
    store.publish([record("r1", ANN, metadata=case.old)])
    store.publish([record("r1", ANN, OTHER_TEXT if case.new_text else TEXT, metadata=case.new)])
    store.check_all()
    store.check_listing(ANN)
