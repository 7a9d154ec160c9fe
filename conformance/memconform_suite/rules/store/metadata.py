"""A record's `metadata`, for stores that promise to keep it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hypothesis import strategies as st

from memconform_suite.answers import Record, StoredRecord
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.records import ANN, BOB, OTHER_TEXT, TEXT, prose, record
from memconform_suite.generators.store_values import RESERVED_NAMES
from memconform_suite.generators.text import AWKWARD_TEXTS, texts
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore

Metadata = dict[str, Any]

_SAFE_INTEGER = 2**53 - 1
_VALUES: tuple[Any, ...] = (
    *("tea", "", "007", "true", "2024-01-01T00:00:00+05:30", "café 記憶", '{"a": 1}', prose(1000)),
    *(7, 0, -1, _SAFE_INTEGER, 0.1, 1 / 3, 1e-7, True, False, None),
    *(["a", "b", "a"], [], [1, "a", None], {"city": "Oslo"}, {}, {"a": [{"b": [True]}]}),
)


def _with(metadata: Metadata, plain: Record) -> StoredRecord:
    return {**plain, "metadata": metadata}


class Annotated(Case, frozen=True):
    metadata: Metadata
    names_another_owner: bool = False
    reopen: bool = False


def _ordinary() -> Iterator[Annotated]:
    yield from (Annotated({"topic": value}) for value in _VALUES)
    yield from (Annotated({}), Annotated({f"key{number}": number for number in range(130)}))
    yield Annotated({}, names_another_owner=True)
    yield from (Annotated({name: "mine"}) for name in RESERVED_NAMES)


def _odd() -> Iterator[Annotated]:
    yield from (Annotated({"topic": value}, reopen=True) for value in _VALUES)
    yield from (Annotated({text: text}) for text in AWKWARD_TEXTS)
    yield from (Annotated({"a.b": 1, "a": {"b": 2}}), Annotated({"Topic": 1, "topic": 2}))


def _drawn() -> st.SearchStrategy[Annotated]:
    numbers = st.integers(-_SAFE_INTEGER, _SAFE_INTEGER) | st.floats(-1e9, 1e9, allow_subnormal=False)
    values = st.recursive(
        st.none() | st.booleans() | numbers | texts(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts(), inner, max_size=3),
        max_leaves=6,
    )
    return st.dictionaries(texts(), values, max_size=3).map(Annotated)


def _check_annotated(adapter: Adapter, cases: list[Annotated]) -> None:
    store = CheckedStore(adapter, excuses_misses=False)
    for number, case in enumerate(cases):
        metadata = dict(case.metadata)
        for kind, id in store.scopes.fit(BOB) if case.names_another_owner else ():
            metadata |= {kind: id, f"{kind}_id": id}
        annotated = _with(metadata, record(f"r{2 * number + 1}", ANN))
        store.publish([annotated, record(f"r{2 * number + 2}", ANN, OTHER_TEXT)])
        if case.reopen:
            store.reopen()
    store.check_recall(BOB, TEXT)
    store.check_all()
    store.check_listing(ANN)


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
    store.publish([_with(case.old, record("r1", ANN))])
    store.publish([_with(case.new, record("r1", ANN, OTHER_TEXT if case.new_text else TEXT))])
    store.check_all()
    store.check_listing(ANN)
