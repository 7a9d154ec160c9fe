"""Strategies for legacy entries and batches whose answers are known by construction.

Unless `strict`, they produce nothing that a strict row of the contract is about. They never produce input
whose answer is open.
"""

from collections.abc import Callable, Sequence

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.generators import edits
from memconform_suite.generators.choosing import choose
from memconform_suite.generators.rows import ABSENT, LAYERS, PATH, Batch, Calls, Edit, Row, good_row
from memconform_suite.generators.scopes import related_scopes, scopes
from memconform_suite.generators.text import texts

__all__ = [
    "call_histories",
    "good_rows",
    "large_batch",
    "legacy_batches",
    "legacy_rows",
    "pathless_rows",
    "spoiled_rows",
]

_IMPORTANCES = st.sampled_from((ABSENT, *range(1, 11), 1.0, 2.5, 9.75))
_SCORES = st.sampled_from((ABSENT, 0.5, 0.9, 0.1, 0, -1, 12))
_TEXTS = st.none() | st.sampled_from(("same", "Same", "same ", "")) | texts()
_LAYERS = st.sampled_from(LAYERS)
_ORIGINS = st.sampled_from(("", "chat", " Import/2 "))
_EXTRAS: st.SearchStrategy[Edit] = st.sampled_from(({}, {}, *edits.DISTRACTIONS))
_SPELLINGS = st.sampled_from(("path", "path", "no path", "no path", "no tenant"))
_SCOPES = scopes()


@st.composite
def good_rows(draw: st.DrawFn, id: str = "m1", scope: Scope | None = None) -> Row:
    """An entry that must be admitted, in any spelling, at the scope given or at any."""
    scope = scope or draw(_SCOPES)
    row = good_row(
        id,
        scope,
        text=draw(_TEXTS),
        layer=draw(_LAYERS),
        origin=draw(_ORIGINS),
        record_id=f"stored-{id}" if draw(st.booleans()) else None,
    ).edited({**draw(_EXTRAS), "importance": draw(_IMPORTANCES), "score": draw(_SCORES)})
    spelling = draw(_SPELLINGS)
    if spelling == "no tenant":
        return row.edited({**choose(draw, edits.NO_TENANT), "metadata.tenant_id": ABSENT})
    if spelling == "no path" and scope == [["tenant", scope[0][1]]]:
        return row.edited({PATH: choose(draw, (ABSENT, None, ""))})
    return row


def pathless_rows() -> st.SearchStrategy[Row]:
    """An entry that has only a tenant id to go by."""
    return st.builds(
        lambda scope, edit: good_row("m1", [["tenant", scope[0][1]]]).edited(edit),
        scopes(max_depth=1),
        st.sampled_from(edits.NO_PATH),
    )


@st.composite
def spoiled_rows(
    draw: st.DrawFn, flaws: Callable[[Scope], Sequence[Edit]], id: str = "m1", scope: Scope | None = None
) -> Row:
    """An entry that must be excluded for one of the flaws, and for nothing else."""
    scope = scope or draw(_SCOPES)
    row = good_row(id, scope, layer=draw(_LAYERS), record_id=f"stored-{id}" if draw(st.booleans()) else None)
    return row.edited({"importance": draw(_IMPORTANCES)}).spoiled(choose(draw, flaws(scope)))


@st.composite
def legacy_rows(draw: st.DrawFn, id: str = "m1", scope: Scope | None = None, *, strict: bool = False) -> Row:
    """Any entry, more often good than bad."""
    scope = scope or draw(_SCOPES)
    kind = choose(draw, ("good", "good", "good", "bad", *(("unserved", "junk") if strict else ())))
    if kind == "good":
        return draw(good_rows(id, scope))
    if kind == "junk":
        return choose(draw, edits.junk_rows(good_row(id, scope)))
    return draw(spoiled_rows(edits.core_flaws if kind == "bad" else _unserved, id, scope))


def _unserved(scope: Scope) -> list[Edit]:
    return edits.blank_paths() + edits.foreign_tenants(scope)


@st.composite
def legacy_batches(
    draw: st.DrawFn, *, near: Scope | None = None, max_size: int = 6, strict: bool = False
) -> Batch:
    """Good and bad entries with distinct ids, at scopes that are related to one another."""
    nearby = related_scopes(near or draw(_SCOPES))
    # Drawn, so that the order given is not also the order of the ids.
    numbers = draw(st.lists(st.integers(1, 30), min_size=1, max_size=max_size, unique=True))
    return Batch([draw(legacy_rows(f"m{number}", draw(nearby), strict=strict)) for number in numbers])


@st.composite
def call_histories(draw: st.DrawFn, *, strict: bool = False) -> Calls:
    """Batches that reuse ids and scopes with other meanings, to expose what an adapter remembers."""
    nearby = related_scopes(draw(_SCOPES))
    batches = [
        Batch([draw(legacy_rows(id, draw(nearby), strict=strict)) for id in ids])
        for ids in draw(st.lists(st.sampled_from((["m1"], ["m1", "m2"], ["m2"], [])), min_size=2, max_size=4))
    ]
    return Calls(batches, reopen=draw(st.booleans()))


def large_batch(size: int, *, bad_every: int = 0, strict: bool = False) -> Batch:
    """Entries whose order is that of none of their fields. With `bad_every` n, each nth is bad."""
    flaws = edits.core_flaws([["tenant", "t0"]])
    if strict:
        flaws = [{PATH: " "}, {PATH: "tenant\x1ft0", "tenant_id": "oak"}, {"metadata": "junk"}]
    rows = []
    for position in range(1, size + 1):
        mixed = position * 7919 % 10007
        scope = [["tenant", f"t{mixed % 3}"], ["user", f"u{mixed % 1201}"]][: 2 if mixed % 5 else 1]
        row = good_row(f"m{position % 7}-{position}", scope, layer=LAYERS[mixed % 5])
        row = row.edited({"importance": 1 + mixed % 10, "score": mixed % 97 / 100})
        if len(scope) == 1:
            row = row.edited({PATH: ABSENT})
        if bad_every and position % bad_every == 0:
            row = row.spoiled(flaws[mixed % len(flaws)])
        rows.append(row)
    return Batch(rows)
