"""Strategies for sightings: sessions written line by line and collected by the simulator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from hypothesis import strategies as st

from memconform_suite.audit_model.sighting import Sighting, sighting_of
from memconform_suite.generators import damage, lines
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
_REPEATED_TEXTS = ("continue", "continue", "ok", " ")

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
    cap = limits.preview_chars
    lengths = (0, 0, cap, cap - 1, *((cap + 1, cap + 40) if over_cap else ()))
    texts = [(length, filler) for filler in (_PLAIN_FILLERS if plain else _FILLERS) for length in lengths]
    # Half of the lines are plain, so that the rarer shapes fall inside turns.
    names = [*lines.PLAIN] * max(len(shapes) // 2, 1) + [*shapes]
    steps = st.tuples(
        st.sampled_from(names),
        st.sampled_from(texts),
        st.sampled_from(_PLAIN_EVENTS if plain else _EVENTS),
        st.sampled_from(("new", "new", "same text", "same text", "same line") if repeats else ("new",)),
    )
    script: list[tuple[Line, Event]] = []
    least = draw(st.sampled_from((0, 4, 8)))
    for n, (name, (length, filler), event, repeat) in enumerate(
        draw(st.lists(steps, min_size=least, max_size=14))
    ):
        if repeat == "same line" and script:
            line = script[draw(st.integers(0, n - 1))][0]
        elif repeat == "same text":
            line = shapes[name](n, _REPEATED_TEXTS[length % len(_REPEATED_TEXTS)])
        else:
            line = shapes[name](n, numbered_text(n, length, filler))
        script.append((line, event))
    return script


@st.composite
def plain_sightings(draw: st.DrawFn) -> Sighting:
    """An intact transcript of user and assistant lines with unique texts: all that core may send."""
    limits = draw(_LIMITS)
    with_vectors = draw(st.booleans())
    script = draw(scripts(limits, lines.PLAIN, plain=True, over_cap=not with_vectors))
    sighting = sighting_of(simulate(script, limits, last_pass=not draw(st.booleans())))
    return draw(_thinned(sighting if with_vectors else sighting.but(vectors=())))


@st.composite
def sightings(draw: st.DrawFn, *, repeats: bool = True) -> Sighting:
    """An intact transcript with every shape of line, repeated texts and lines that were appended again."""
    limits = draw(_LIMITS)
    everything = lines.ENTRIES | lines.NEVER_INDEXED | lines.ODD
    # Where few shapes meet, their repeats collide often enough to make alignment hard.
    colliding = lines.PLAIN | {"summary": lines.summary, "anonymous": lines.anonymous_user}
    shapes = draw(st.sampled_from((everything, everything, colliding | {"undated": lines.undated_user})))
    script = draw(scripts(limits, shapes, repeats=repeats))
    service = simulate(script, limits, last_pass=not draw(st.booleans()))
    with_bytes = draw(st.booleans())
    return draw(_thinned(sighting_of(service, with_collected_bytes=with_bytes)))


@st.composite
def damaged_sightings(draw: st.DrawFn) -> Sighting:
    """A sighting after one or two accidents, which may or may not have left evidence."""
    sighting = draw(sightings(repeats=False))
    accidents = st.tuples(st.sampled_from(list(damage.ACCIDENTS)), st.integers(0, 13))
    for name, place in draw(st.lists(accidents, min_size=1, max_size=2)):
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
