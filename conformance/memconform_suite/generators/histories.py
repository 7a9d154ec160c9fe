"""Strategies for histories: one session that grows, seen again and again through whatever survived."""

from collections.abc import Callable
from functools import cache

from hypothesis import strategies as st

from memconform_suite.audit_model.history import Certify, Flaw, History, Operation, Reopen, Run
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.generators import damage
from memconform_suite.generators.choosing import choose
from memconform_suite.generators.lines import assistant, summary, tool_result, user
from memconform_suite.generators.transcripts import collected, numbered_text, without_raw
from memconform_suite.legacy.transcript import Line

__all__ = ["histories", "plain_histories"]

_PLAIN_SESSION = [(assistant if n % 2 else user)(n, f"{n}.") for n in range(6)]
_SESSION = [
    user(0, "0."),
    tool_result(1, "1." + "output " * 20),
    assistant(2, "2."),
    summary(3, "3."),
    user(4, numbered_text(4, 510)),
    user(5, "5."),
    assistant(6, "6."),
]
# How many lines of the session had been written at each stage.
_PLAIN_STAGES = (0, 2, 3, 6)
_STAGES = (0, 3, 5, 7)
STAGES = range(len(_STAGES))


def _without(uuid: str) -> Callable[[Sighting], Sighting]:
    return lambda seen: _at(seen, uuid, lambda number: damage.spliced(seen, number, number + 1))


def _rewriting(uuid: str, rewrite: Callable[[str], str]) -> Callable[[Sighting], Sighting]:
    return lambda seen: _at(seen, uuid, lambda number: damage.rewritten(seen, number, rewrite))


def _at(seen: Sighting, marker: str, change: Callable[[int], Sighting]) -> Sighting:
    return next((change(n) for n, line in enumerate(seen.raw or ()) if f'"{marker}"' in line.text), seen)


def _appending(line: Line) -> Callable[[Sighting], Sighting]:
    return lambda seen: damage.spliced(seen, len(seen.raw or ()), None, [line])


# Changes to a raw, by name.
EDITS: dict[str, Callable[[Sighting], Sighting]] = {
    "torn": _appending(Line('{"type":"us', unparsed=True)),
    "padded": _appending(tool_result(9, "9." + "output " * 150)),
    "without its tool result": _without("u1"),
    "without an entry": _without("u2"),
    "without its summary": _without("u3"),
    "rewritten": _rewriting("u2", lambda text: "2!"),
    "rewritten past the cap": _rewriting("u4", lambda text: text[:-1] + "!"),
}


@cache
def stage(number: int, *, plain: bool = False, gap: bool = False) -> Sighting:
    """All that the legacy stores hold at this stage; with `gap`, the collector lost a line on the way."""
    session = _PLAIN_SESSION[: _PLAIN_STAGES[number]] if plain else _SESSION[: _STAGES[number]]
    return collected(session, passes=(1,) if gap else ())


@cache
def seen(
    raw: int | None = None,
    *edits: str,
    preview: int = 0,
    vectors: int = 0,
    collected_at: int | None = None,
    plain: bool = False,
    gap: bool = False,
) -> Sighting:
    """A sighting whose raw, preview, vector rows and collected_bytes each date from a stage of their own."""
    rows = stage(preview, plain=plain, gap=gap)
    sighting = rows.but(
        vectors=stage(vectors, plain=plain, gap=gap).vectors,
        collected_bytes=None if collected_at is None else len(stage(collected_at).data),
    )
    if raw is None:
        return without_raw(sighting)
    lines = stage(raw, plain=plain).raw or ()
    sighting = sighting.but(raw=lines, previewed=tuple(n for n in rows.previewed if n < len(lines)))
    for edit in sorted(edits, key=lambda name: name == "torn"):  # a torn line has no ending, so it comes last
        sighting = EDITS[edit](sighting)
    return sighting


_NAMES = st.sampled_from(("s", "s", "s", "s", "S", "s2"))
_ROWS_STAGE = st.sampled_from((0, 0, *STAGES))
_ADVANCES = st.sampled_from((1, 1, 1, 1, 1, 9, 0, 0, -1, -99))
_BOOLEANS = st.booleans()
_KINDS = st.sampled_from((*["run"] * 8, "run two", "run two", "repeat", "repeat", "reopen", "certify"))
_KIND_LISTS = [st.lists(_KINDS, min_size=least, max_size=8) for least in (1, 3, 4, 5)]
_FLAWS: list[Flaw] = ["", "bad_source", "raw_hash_mismatch"]

_SIGHTINGS = st.builds(
    lambda raw, edits, preview, vectors, collected_at: seen(
        raw, *edits, preview=preview, vectors=vectors, collected_at=collected_at
    ),
    st.sampled_from((None, None, 1, 2, 3, 1, 2, 0)),
    st.sampled_from([(), (), (), *((edit,) for edit in EDITS), *((edit, "padded") for edit in [*EDITS][2:])]),
    _ROWS_STAGE,
    st.sampled_from((0, 0, 0, *STAGES)),
    st.sampled_from((None, None, None, None, 1, 2, 3)),
)


def histories() -> st.SearchStrategy[History]:
    """Runs whose raws may be short, torn or rewritten, and whose rows may be newer than the raw."""
    return _histories(lambda draw, source, earlier: draw(_SIGHTINGS))


def plain_histories() -> st.SearchStrategy[History]:
    """Runs that give no evidence of loss: raws only grow, and no row is newer than a raw that may be held."""

    def sighting(draw: st.DrawFn, source: str, earlier: list[Sighting]) -> Sighting:
        raws = [_PLAIN_STAGES.index(len(other.raw)) for other in earlier if other.raw is not None]
        raw = choose(draw, (None, None, *STAGES[1:], 0))
        if raw is not None:
            raw = max([raw, *raws, *map(_stage_of_rows, earlier)])
        newest = min(raws, default=STAGES[-1]) if raw is None else raw
        preview, vectors = (min(draw(_ROWS_STAGE), newest) for _ in range(2))
        return seen(raw, preview=preview, vectors=vectors, plain=True, gap=draw(_BOOLEANS))

    return _histories(sighting)


def _stage_of_rows(sighting: Sighting) -> int:
    """The first stage whose raw holds all of these rows."""
    return next(
        number
        for number in STAGES
        if all(row in stage(number, plain=True).preview for row in sighting.preview)
        and len(sighting.vectors) <= len(stage(number, plain=True).vectors)
    )


@st.composite
def _histories(draw: st.DrawFn, sighting: Callable[[st.DrawFn, str, list[Sighting]], Sighting]) -> History:
    operations: list[Operation] = []
    runs: list[Run] = []
    for kind in draw(choose(draw, _KIND_LISTS)):
        if kind == "reopen":
            operations.append(Reopen())
        elif kind == "certify":
            operations.append(Certify(draw(_NAMES)))
        else:
            found: list[Sighting] = [*runs[-1].sightings] if kind == "repeat" and runs else []
            for _ in range(0 if found else 2 if kind == "run two" else 1):
                source = draw(_NAMES)
                earlier = [other for run in runs for other in run.sightings if other.source == source]
                earlier += [other for other in found if other.source == source]
                found.append(sighting(draw, source, earlier).but(source=source))
            advance, flaw = draw(_ADVANCES), choose(draw, _FLAWS[:1] * 13 + _FLAWS)
            runs.append(Run(tuple(found), advance, flaw, draw(_BOOLEANS)))
            operations.append(runs[-1])
    return History(tuple(operations))
