"""Which records a query is served."""

from collections.abc import Iterator

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE
from memconform_suite.expect import aside
from memconform_suite.generators import edits
from memconform_suite.generators.recalls import Recall, Recalls, in_rank_order
from memconform_suite.generators.rows import ABSENT, LAYERS, PATH, ROOT, USER, good_row
from memconform_suite.generators.scopes import (
    LOADED_IDS,
    LOADED_KINDS,
    confusable_scopes,
    deep_scope,
    related_scopes,
    relatives,
    scopes,
)
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL, long_text
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission.judging import Mismatch
from memconform_suite.rules.bridge.judging import expect_each_served, expect_served

_ORG = [["org", "acme"], ["team", "red"], ["user", "ann"]]


def _at_every_ancestor(scope: Scope) -> Recall:
    return in_rank_order(scope, [good_row(f"m{depth}", scope[:depth]) for depth in range(1, len(scope) + 1)])


def _visible_entries() -> Iterator[Recall]:
    for query in (ROOT, USER, deep_scope(4)):
        yield in_rank_order(query, [good_row("m1")])
        yield from (in_rank_order(query, [good_row("m1").edited(edit)]) for edit in edits.NO_PATH)
    yield from (in_rank_order(USER, [good_row("m1", USER).edited(edit)]) for edit in edits.NO_TENANT)
    yield from (in_rank_order(USER, [good_row("m1", layer=layer)]) for layer in LAYERS)
    yield from map(_at_every_ancestor, (USER, _ORG, *map(deep_scope, (5, 12, 70))))
    for text in (*AWKWARD_TEXTS, "a\x00b", long_text(5000)):
        yield _at_every_ancestor([["org", text], [text, text]])


@rule(
    "bridge.ancestors-visible",
    level=CORE,
    cases=[Enumerated(_visible_entries), Drawn(scopes(max_depth=6).map(_at_every_ancestor), 25)],
)
def ancestors_are_visible(adapter: Adapter, recall: Recall) -> None:
    """A query is served the records at its own scope and at every scope above it.

    Usual cause: testing scopes for equality, or looking only at the parent or the root.
    """
    expect_served(adapter, recall, subject=Mismatch.LOST)


def _asked_by_each(*homes: Scope) -> Recalls:
    """Each owner asks, so an adapter that serves nothing cannot pass for one that isolates."""
    rows = [good_row(f"m{number}", home) for number, home in enumerate(homes, 1)]
    return Recalls([in_rank_order(home, rows) for home in homes])


def _strangers() -> Iterator[Recalls]:
    for scope in (ROOT, USER, _ORG):
        yield from (_asked_by_each(scope, other) for other in relatives(scope)[1:])
    for layer, score in zip(LAYERS, (1, 0, 0.99, -1, 100), strict=True):
        for edit in ({"importance": 10}, {"tenant_id": ABSENT}):
            rows = [good_row("m1", USER, layer=layer).edited({**edit, "score": score})]
            yield Recalls([Recall(query, rows, 5) for query in (USER, ROOT, [["tenant", "oak"]])])
    for kind in LOADED_KINDS:
        yield _asked_by_each([*ROOT, [kind, "a"]], [*ROOT, [kind, "b"]], ROOT, [[kind, "acme"]])
    for id in LOADED_IDS:
        yield _asked_by_each([["tenant", id]], [*ROOT, ["user", id]], USER, ROOT)
    yield _asked_by_each(*([["tenant", id]] for id in ("a", "a\x00", "a\x00b")))
    pathless = [good_row("m1").edited({PATH: ABSENT})]
    for query in ([["tenant", "oak"]], [["org", "acme"]], [["org", "oak"], *ROOT]):
        yield Recalls([in_rank_order(ROOT, pathless), in_rank_order(query, pathless)])
    for one, other in confusable_scopes():
        below = in_rank_order([*other, ["below", "x"]], [good_row("m1", one)])
        yield Recalls([*_asked_by_each(one, other).recalls, below])
    for pair in NEARLY_EQUAL:
        rows = [good_row(f"m{n}", [["tenant", id]]).edited({PATH: ABSENT}) for n, id in enumerate(pair)]
        yield Recalls([in_rank_order([["tenant", id]], rows) for id in pair])
    deep = deep_scope(9)
    yield Recalls([in_rank_order(deep, [good_row(f"m{n}", at) for n, at in enumerate(relatives(deep))])])
    for scope in map(deep_scope, (17, 70, 300)):
        others = (
            [*scope[:at], [scope[at][0], "other"], *scope[at + 1 :]]
            for at in (len(scope) // 2, len(scope) - 1)
        )
        yield _asked_by_each(scope, scope[:-1], *others)


@st.composite
def _related_owners(draw: st.DrawFn) -> Recalls:
    scope = draw(scopes())
    return _asked_by_each(scope, draw(related_scopes(scope)))


@rule("bridge.scopes-isolated", level=CORE, cases=[Enumerated(_strangers), Drawn(_related_owners(), 60)])
def scopes_are_isolated(adapter: Adapter, history: Recalls) -> None:
    """A query is served no record from a scope that is not a level-wise, exact prefix of its own.

    Usual cause: comparing paths as strings or patterns, ignoring kinds, or letting parents see children.
    """
    with aside(lambda: len(history.recalls) > 1):  # a leak needs no earlier call
        expect_each_served(adapter, history, subject=Mismatch.EXTRA)
