"""Strategies for sightings: sessions written line by line and collected by the simulator."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal

from hypothesis import strategies as st

from memconform_suite.audit_model.sighting import Sighting, sighting_of
from memconform_suite.generators import damage, lines
from memconform_suite.generators.choosing import choose
from memconform_suite.legacy.service import DEFAULT_LIMITS, LegacyService, Limits
from memconform_suite.legacy.transcript import Line

__all__ = ["damaged_sightings", "plain_sightings", "scripts", "sightings", "simulate"]

# What the collector does as a line is written.
Event = Literal["nothing", "pass", "pass mid-line", "pass before the newline", "Redis down"]
Script = Sequence[tuple[Line, Event]]

_PLAIN_EVENTS: tuple[Event, ...] = ("nothing", "nothing", "nothing", "pass", "pass", "pass mid-line")
_EVENTS: tuple[Event, ...] = (*_PLAIN_EVENTS, "nothing", "pass before the newline", "Redis down")

_PLAIN_FILLERS = ("x", "é", "\U0001f600", 'a "b"', " ", "\n", "e\u0301", "\u2028\x85\x0b", "\r\n", "X")
_FILLERS = (*_PLAIN_FILLERS, "\\n\0", "\ud83d", "\nUser: ")
_BOOLEANS = st.booleans()
_REPEATED_TEXTS = ("continue", "continue", "ok", " ")

_SHAPES: dict[str, Mapping[str, lines.Shape]] = {
    "plain": lines.PLAIN,
    "every": lines.ENTRIES | lines.NEVER_INDEXED | lines.ODD,
    # Where few shapes meet, their repeats collide often enough to make alignment hard.
    "colliding": lines.PLAIN
    | {"summary": lines.summary, "anonymous": lines.anonymous_user, "undated": lines.undated_user},
}

# Small caps put every boundary within reach of a few lines. None is so small that it cuts a text's number.
_LIMITS = st.builds(
    Limits,
    st.sampled_from((500, 6, 11)),
    st.sampled_from((500, 3, 2, 1, 5)),
    st.sampled_from((1000, 1000, 40, 12, 7)),
)


def simulate(script: Script, limits: Limits = DEFAULT_LIMITS, *, last_pass: bool = True) -> LegacyService:
    service = LegacyService(limits)
    for line, event in script:
        service.append(line, written=bytes_written(line, event))
        if event == "Redis down":
            service.embed_without_redis()
        elif event != "nothing":
            service.collect()
        service.finish_line()
    if last_pass:
        service.collect()
    return service


def bytes_written(line: Line, event: Event) -> int:
    """How much of the line is on disk when the event happens."""
    if event == "pass mid-line":
        return len(Line(line.text[: len(line.text) // 2]).data)
    return len(line.data) - (event == "pass before the newline")


def collected(
    session: Iterable[Line], limits: Limits = DEFAULT_LIMITS, *, passes: Iterable[int] = ()
) -> Sighting:
    """A session collected at its end, and after each line whose number is in `passes`."""
    script: Script = [(line, "pass" if n in passes else "nothing") for n, line in enumerate(session)]
    return sighting_of(simulate(script, limits))


def numbered_text(n: int, length: int = 0, filler: str = "x") -> str:
    """A text that no other number gives, filled up to the length."""
    label = f"{n}."
    return label + (filler * length)[: max(length - len(label), 0)]


@cache
def _steps(
    cap: int, shapes: tuple[str, ...], least: int, plain: bool, over_cap: bool, repeats: bool
) -> st.SearchStrategy[list[tuple[str, tuple[int, str], Event, str]]]:
    """For each line: its shape, its text's length and filler, an event, and what it repeats."""
    lengths = (0, 0, cap, cap - 1, *((cap + 1, cap + 40) if over_cap else ()))
    texts = [(length, filler) for filler in (_PLAIN_FILLERS if plain else _FILLERS) for length in lengths]
    # Half of the lines are plain, so that the rarer shapes fall inside turns.
    names = [*lines.PLAIN] * max(len(shapes) // 2, 1) + [*shapes]
    step = st.tuples(
        st.sampled_from(names),
        st.sampled_from(texts),
        st.sampled_from(_PLAIN_EVENTS if plain else _EVENTS),
        st.sampled_from(("new", "new", "same text", "same text", "same line") if repeats else ("new",)),
    )
    return st.lists(step, min_size=least, max_size=14)


@st.composite
def scripts(
    draw: st.DrawFn,
    limits: Limits,
    shapes: Mapping[str, lines.Shape],
    *,
    plain: bool = False,
    over_cap: bool = True,
    repeats: bool = False,
) -> Script:
    """Lines of these shapes, with texts about as long as the cap, and what the collector does meanwhile."""
    steps = _steps(limits.preview_chars, tuple(shapes), choose(draw, (0, 4, 8)), plain, over_cap, repeats)
    script: list[tuple[Line, Event]] = []
    for n, (name, (length, filler), event, repeat) in enumerate(draw(steps)):
        if repeat == "same line" and script:
            line = script[draw(st.integers(0, n - 1))][0]
        elif repeat == "same text":
            line = shapes[name](n, _REPEATED_TEXTS[length % len(_REPEATED_TEXTS)])
        else:
            line = shapes[name](n, numbered_text(n, length, filler))
        script.append((line, event))
    return script


@cache
def _scripts_of(shapes: str, limits: Limits, **options: bool) -> st.SearchStrategy[Script]:
    return scripts(limits, _SHAPES[shapes], **options)


@st.composite
def plain_sightings(draw: st.DrawFn) -> Sighting:
    """An intact transcript of user and assistant lines with unique texts: all that core may send."""
    limits = draw(_LIMITS)
    with_vectors = draw(_BOOLEANS)
    script = draw(_scripts_of("plain", limits, plain=True, over_cap=not with_vectors))
    sighting = sighting_of(simulate(script, limits, last_pass=not draw(_BOOLEANS)))
    return draw(_thinned(sighting if with_vectors else sighting.but(vectors=())))


@st.composite
def sightings(draw: st.DrawFn, *, repeats: bool = True) -> Sighting:
    """An intact transcript with every shape of line, repeated texts and lines that were appended again."""
    limits = draw(_LIMITS)
    shapes = choose(draw, ("every", "every", "colliding"))
    script = draw(_scripts_of(shapes, limits, repeats=repeats))
    service = simulate(script, limits, last_pass=not draw(_BOOLEANS))
    with_bytes = draw(_BOOLEANS)
    return draw(_thinned(sighting_of(service, with_collected_bytes=with_bytes)))


_WITHOUT_REPEATS = sightings(repeats=False)
_ACCIDENTS = st.lists(
    st.tuples(st.sampled_from(list(damage.ACCIDENTS)), st.integers(0, 13)), min_size=1, max_size=2
)


@st.composite
def damaged_sightings(draw: st.DrawFn) -> Sighting:
    """A sighting after one or two accidents, which may or may not have left evidence."""
    sighting = draw(_WITHOUT_REPEATS)
    for name, place in draw(_ACCIDENTS):
        sighting = damage.ACCIDENTS[name](sighting, place)
    return sighting


def without_raw(sighting: Sighting) -> Sighting:
    return sighting.but(raw=None, previewed=())


def without_preview(sighting: Sighting) -> Sighting:
    return sighting.but(preview=(), previewed=())


def undated(sighting: Sighting) -> Sighting:
    rows = ({key: row[key] for key in ("chunk_idx", "text_preview")} for row in sighting.vectors)
    return sighting.but(vectors=tuple(rows))


def _thinned(sighting: Sighting) -> st.SearchStrategy[Sighting]:
    """The sighting, mostly whole, or else with a store gone or its vector rows in another order."""
    rows = sighting.vectors
    variants = [
        *[sighting] * 3,
        sighting.but(vectors=rows[::-1]),
        sighting.but(vectors=rows[1:]),
        without_preview(sighting),
    ]
    return st.integers(0, len(variants) - 1).map(variants.__getitem__)
