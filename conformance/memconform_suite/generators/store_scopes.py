"""Pairs of scopes that a store must keep apart, as far as its visibility does."""

from collections.abc import Iterator

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.cases import Case
from memconform_suite.generators.choosing import choose
from memconform_suite.generators.records import ACME, ANN, LAYERS
from memconform_suite.generators.scopes import confusable_scopes, deep_scope, relatives, scopes, sees
from memconform_suite.generators.text import near_misses
from memconform_suite.store_model.latitude import MAX_DEPTH

GREAT_DEPTHS = (12, 70)

_PATTERN_MARKS = set("*%?[\\")


class TwoScopes(Case, frozen=True):
    stored_at: Scope
    asked_at: Scope
    layer: str = "semantic"
    salience: float = 0.5


def unrelated_pairs() -> Iterator[TwoScopes]:
    yield TwoScopes(ANN, ACME)
    for scope in (ACME, ANN, deep_scope(3), deep_scope(5)):
        yield from (TwoScopes(scope, other) for other in relatives(scope) if not sees(other, scope))
    deepest = deep_scope(MAX_DEPTH)
    for depth, (kind, _) in enumerate(deepest):
        yield TwoScopes(deepest, [*deepest[:depth], [kind, "other"], *deepest[depth + 1 :]])
    yield TwoScopes(deepest, deepest[:-1])
    for layer, salience in zip(LAYERS, (1.0, 0.0, 0.5, 0.5, 0.5), strict=True):
        for other in (ACME, [*ACME, ["user", "bob"]], [["tenant", "oak"]]):
            yield TwoScopes(ANN, other, layer, salience)
    for kind in ("session", "agent", "sub_tenant", "namespace", "project"):
        yield TwoScopes([*ANN, [kind, "a"]], [*ANN, [kind, "b"]])
    for shared in ("default", "global", "public", "shared", "system", "admin"):
        yield TwoScopes([["tenant", shared]], ACME)
        yield TwoScopes([*ACME, ["user", shared]], ANN)
    for scope in map(deep_scope, GREAT_DEPTHS):
        yield TwoScopes(scope, [*scope[:-1], [scope[-1][0], "other"]])
        yield TwoScopes(scope, [["tenant", "oak"], *scope[1:]])


def _holds_pattern(scope: Scope) -> bool:
    return any(_PATTERN_MARKS.intersection(part) or part == "t_1" for level in scope for part in level)


def _confusable_in_fixed_kinds() -> Iterator[tuple[Scope, Scope]]:
    """A store with a column for each kind joins ids alone, and may treat its third kind differently."""
    for mark in ("", "/", ":", ".", "|", ",", "-", "_", " ", "::"):
        yield [["tenant", f"a{mark}b"], ["user", "c"]], [["tenant", "a"], ["user", f"b{mark}c"]]
    for one, other in (("s-1", "S-1"), ("s-1", "s-1 "), ("s-1", "s-12"), ("s-1", "*"), ("s-1", "%")):
        yield [*ANN, ["session", one]], [*ANN, ["session", other]]


def confusable_pairs(*, patterns: bool) -> Iterator[TwoScopes]:
    for one, other in (*confusable_scopes(), *_confusable_in_fixed_kinds()):
        if (_holds_pattern(one) or _holds_pattern(other)) == patterns:
            yield TwoScopes(one, other)


def pattern_pairs() -> list[TwoScopes]:
    return sorted(
        confusable_pairs(patterns=True), key=lambda case: len(case.asked_at[-1][1])
    )  # bare marks first


_WITHOUT_PATTERNS = scopes().filter(lambda scope: not _holds_pattern(scope))


@st.composite
def near_miss_pairs(draw: st.DrawFn) -> TwoScopes:
    scope = draw(_WITHOUT_PATTERNS)
    depth = draw(st.integers(0, len(scope) - 1))
    kind, id = scope[depth]
    others = [other for other in near_misses(id) if other.strip() and not _PATTERN_MARKS.intersection(other)]
    return TwoScopes(scope, [*scope[:depth], [kind, choose(draw, others)], *scope[depth + 1 :]])
