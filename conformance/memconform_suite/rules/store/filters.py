"""Conditions on metadata, for stores that have filters."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case, without_some
from memconform_suite.contract import STRICT
from memconform_suite.generators.records import ACME, ANN, BOB, OAK, TEXT, Counted, prose, record
from memconform_suite.generators.store_values import QUERY_SYNTAX
from memconform_suite.generators.swarm.labels import EQUALITIES, NUMBER_GROUPS, ORDERS
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.store.crowding import check_not_crowded_out
from memconform_suite.rules.store.swarms import drawn, with_reading
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.conditions import (
    LIST_KEY,
    Condition,
    all_of,
    any_of,
    condition,
    parts_of,
    simpler_conditions,
)
from memconform_suite.store_model.history import History
from memconform_suite.store_model.playing import play

Metadata = dict[str, Any]

_rule = partial(rule, level=STRICT, since=3, needs=["recall_where"], promises=["filters"])

_TEA, _COFFEE = condition("topic", "eq", "tea"), condition("topic", "eq", "coffee")
_DONE, _MANY_STARS = condition("done", "eq", True), condition("stars", "gt", 2)
_NOTES: list[Metadata] = [
    {"topic": "tea", "stars": 1, "done": True, LIST_KEY: ["hot", "green"]},
    {"topic": "tea", "stars": 3, "done": False, LIST_KEY: ["green"]},
    {"topic": "coffee", "stars": 2, "done": True, LIST_KEY: ["black", "hot"]},
    {"topic": "milk", "stars": 5, "done": False, LIST_KEY: []},
]
# An approximate index is held to every match only among so few records.
_AT_ONCE = 14


class Filtered(Case, frozen=True):
    """A record for each metadata, all with one text, and a recall for each condition."""

    metadata: list[Metadata]
    conditions: list[Condition]

    def smaller(self) -> Iterator["Filtered"]:
        yield from (Filtered(self.metadata, list(less)) for less in without_some(tuple(self.conditions)))
        yield from (Filtered(list(less), self.conditions) for less in without_some(tuple(self.metadata)))
        for where in self.conditions if len(self.conditions) == 1 else ():
            yield from (Filtered(self.metadata, [simpler]) for simpler in simpler_conditions(where))
        for key in dict.fromkeys(key for each in self.metadata for key in each):
            less = [{name: each[name] for name in each if name != key} for each in self.metadata]
            yield Filtered(less, self.conditions)


def _check_filtered(adapter: Adapter, case: Filtered, *, declared: bool = True) -> None:
    """Asks those conditions whose operators the store has, or else the others."""
    operators = set(adapter.traits.filters)
    asked = [each for each in case.conditions if declared == operators.issuperset(_operators(each))]
    store = CheckedStore(adapter)
    store.publish([record(f"r{n}", ANN, metadata=each) for n, each in enumerate(case.metadata, 1)])
    for where in asked or case.conditions[:1]:
        store.check_recall(ANN, TEXT, where=where)


def _operators(where: Condition) -> set[str]:
    return {part["op"] for part in parts_of(where)}


def _simple() -> Iterator[Condition]:
    for key, values in (("topic", ["tea", "coffee", "water"]), ("stars", [2, 3, 4]), ("done", [True, False])):
        yield from (condition(key, op, value) for op, value in product(EQUALITIES[:2], values))
        yield from (condition(key, op, values[:n]) for op, n in product(EQUALITIES[2:], (2, 1, 0)))
    yield from (condition("stars", op, value) for op, value in product(ORDERS, (2, 3, 0, 9)))
    yield from (condition(LIST_KEY, "contains", value) for value in ("hot", "green", "cold"))


def _combined() -> Iterator[Condition]:
    not_tea, few_stars = condition("topic", "ne", "tea"), condition("stars", "lt", 5)
    hot, green = (condition(LIST_KEY, "contains", value) for value in ("hot", "green"))
    pairs = [
        *((_TEA, _DONE), (_TEA, _COFFEE), (_TEA, _MANY_STARS), (_MANY_STARS, few_stars), (hot, green)),
        *((not_tea, condition("topic", "ne", "milk")), (_MANY_STARS, condition("stars", "gt", 4))),
        (condition("topic", "in", ["tea", "milk"]), condition("topic", "in", ["milk", "coffee"])),
    ]
    for join in (all_of, any_of):
        yield from (join(*order) for pair in pairs for order in (pair, pair[::-1]))
        yield join(_TEA, _DONE, condition("stars", "eq", 3))
    yield from (all_of(any_of(_TEA, _COFFEE), _MANY_STARS), any_of(all_of(_TEA, _DONE), _COFFEE))
    yield all_of(any_of(_TEA, _COFFEE), any_of(_DONE, _MANY_STARS))
    yield any_of(all_of(_TEA, _DONE), all_of(not_tea, _MANY_STARS))


def _on_the_notes(conditions: Iterable[Condition]) -> list[Filtered]:
    """Then again beside records that lack the keys."""
    asked = list(conditions)
    lacking: list[Metadata] = [
        {},
        {"topic": "tea"},
        {"stars": 3},
        {"topic": None, "stars": None, "done": None},
    ]
    return [Filtered(_NOTES, asked), Filtered([*_NOTES, *lacking], asked)]


@_rule("store.filter-operators", cases=[Enumerated(lambda: _on_the_notes(_simple()))])
def each_operator_selects(adapter: Adapter, case: Filtered) -> None:
    """Each operator that the store declares gives just the records that meet its condition.

    Usual cause: `gt` and `gte` mixed up, `false` or 0 taken for no condition, or a record without the key
    that matches or raises. A store that lacks an operator leaves it out of `filters`.
    """
    _check_filtered(adapter, case)


@_rule("store.filter-combinations", breadth=1, cases=[Enumerated(lambda: _on_the_notes(_combined()))])
def conditions_combine(adapter: Adapter, case: Filtered) -> None:
    """`and` and `or` heed each of their conditions, also when two name the same key.

    Usual cause: merging conditions into one mapping, in which the last one for a key wins; or joining them
    without parentheses.
    """
    _check_filtered(adapter, case)


@_rule("store.filter-never-ignored", cases=[Enumerated(lambda: _on_the_notes([*_simple(), *_combined()]))])
def no_condition_is_ignored(adapter: Adapter, case: Filtered) -> None:
    """A condition with an operator that the store does not declare is refused, or is answered rightly.

    Usual cause: skipping an unknown operator, taking it for `eq`, or looking for unknown ones only at the
    top.
    """
    _check_filtered(adapter, case, declared=False)


def _strings() -> Iterator[Filtered]:
    values = [each for pair in NEARLY_EQUAL for each in pair]
    values += ["", "tea", prose(1000, "first"), prose(1000, "other"), *AWKWARD_TEXTS, *QUERY_SYNTAX]
    for start in range(0, len(values), _AT_ONCE):
        group = list(dict.fromkeys(values[start : start + _AT_ONCE]))
        asked = [condition("topic", "eq", each) for each in group]
        asked += [condition(LIST_KEY, "contains", each) for each in group]
        asked += [condition("topic", "ne", each) for each in group[1::4]]
        asked += [condition("topic", op, group[n::2]) for op, n in product(EQUALITIES[2:], (0, 1))]
        yield Filtered([{"topic": each, LIST_KEY: [each]} for each in group], asked)


@_rule("store.filter-strings", breadth=1, cases=[Enumerated(_strings)])
def strings_are_compared_exactly(adapter: Adapter, case: Filtered) -> None:
    """A string in a condition matches that same string, and no other, whatever characters it holds.

    Usual cause: LIKE, a folded case, a search in escaped JSON, or a meaning given to a value such as `*`.
    """
    _check_filtered(adapter, case)


def _numbers() -> Iterator[Filtered]:
    for group in NUMBER_GROUPS:
        asked = [condition("stars", op, each) for op, each in product((*EQUALITIES[:2], *ORDERS), group)]
        asked += [condition("stars", op, [each]) for op, each in product(EQUALITIES[2:], group)]
        yield Filtered([{"stars": each} for each in group], asked)


@_rule("store.filter-numbers", breadth=1, cases=[Enumerated(_numbers)])
def numbers_are_compared_as_numbers(adapter: Adapter, case: Filtered) -> None:
    """Numbers in a condition are compared by their value, and to the last digit.

    Usual cause: comparing them as text, so that 9 is greater than 10; or casting them to a float or an
    integer.
    """
    _check_filtered(adapter, case)


def _types() -> Iterator[Filtered]:
    for group in ([7, "7"], [True, 1, "true"], [False, 0, "", None], ["null", None, "None"]):
        values = [each for each in group if each is not None]
        asked = [condition("topic", "eq", each) for each in values]
        asked += [condition("topic", "in", [each]) for each in values]
        asked += [condition("topic", op, value) for op, value in product(ORDERS, (0, 8))]
        yield Filtered([{"topic": each} for each in group], asked)


@_rule("store.filter-types", breadth=2, cases=[Enumerated(_types)])
def types_are_kept_apart(adapter: Adapter, case: Filtered) -> None:
    """A value of one JSON type never equals one of another, and only a number is greater or less than a
    number.

    Usual cause: comparing every value as text, or a language in which `true` is 1.
    """
    _check_filtered(adapter, case)


class Rivals(Counted, frozen=True):
    """`count` records on each side of the wanted one fail the condition."""

    count: int


@_rule("store.filter-before-limit", cases=[Enumerated(lambda: map(Rivals, (1, 3, 35, 130, 550)))])
def limit_applies_after_the_condition(adapter: Adapter, case: Rivals) -> None:
    """Records that fail the condition use up none of the limit.

    Usual cause: fetching the nearest rows and filtering them afterwards. Fetching more rows only moves the
    point at which this fails.
    """
    wanted = record(scope=ANN, metadata={"topic": "tea", "stars": 3, "done": True, LIST_KEY: ["green"]})
    other = record(scope=ANN, metadata={"topic": "coffee", "stars": 1, "done": False, LIST_KEY: ["black"]})
    selecting = [
        *(_TEA, condition("topic", "ne", "coffee"), condition("topic", "in", ["tea"])),
        *(condition("topic", "not_in", ["coffee"]), _MANY_STARS, condition("stars", "gte", 3)),
        *(condition(LIST_KEY, "contains", "green"), all_of(_TEA, _DONE), any_of(_TEA, _DONE)),
    ]
    asked = [where for where in selecting if _operators(where) <= set(adapter.traits.filters)]
    check_not_crowded_out(CheckedStore(adapter), case.count, wanted, other, asked or selecting[:1])


def _for_strangers() -> list[Filtered]:
    return [Filtered(_NOTES, [*_simple(), *_combined()])]


@_rule("store.filter-keeps-scope", cases=[Enumerated(_for_strangers)], promises=["filters", "scopes"])
def no_condition_widens_the_scope(adapter: Adapter, case: Filtered) -> None:
    """No condition shows a record that the scope does not see, not even one that names another owner.

    Usual cause: an `or` that is joined to the scope without parentheses, or a condition that replaces the
    scope in one mapping of filters.
    """
    store = CheckedStore(adapter)
    owners = (ANN, BOB, OAK)
    store.publish(
        [record(f"r{n}", at, metadata=each) for n, (at, each) in enumerate(product(owners, case.metadata))]
    )
    named = [condition(key, "eq", id) for kind, id in store.scopes.fit(BOB) for key in (kind, f"{kind}_id")]
    declared = [each for each in case.conditions if _operators(each) <= set(adapter.traits.filters)]
    for where in [*declared, *named]:
        store.check_recall([*ACME, ["user", "cy"]], TEXT, where=where)


@_rule(
    "store.filter-up-to-date",
    breadth=3,
    cases=[drawn(with_reading("filter"), 20)],
)
def filters_see_the_newest_metadata(adapter: Adapter, history: History) -> None:
    """Through any run of operations, a condition is held against the metadata that each record has now.

    Usual cause: an index of metadata that a rewrite, a delete or a reopening leaves stale, or a cache whose
    key lacks the condition.
    """
    play(CheckedStore(adapter), history)
