"""Sightings at the edges that drawing would reach only by luck. The largest of a list come last."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

from memconform_suite.audit_model.sighting import Sighting, sighting_of
from memconform_suite.generators import damage, lines
from memconform_suite.generators.lines import assistant, summary, tool_result, user
from memconform_suite.generators.transcripts import (
    collected,
    numbered_text,
    simulate,
    without_preview,
    without_raw,
)
from memconform_suite.legacy.service import Limits
from memconform_suite.legacy.transcript import Line

# The first have each character at which some library ends a line.
_AWKWARD = (
    *(f"a{end}b" for end in "\u2028\u2029\x85\x0b\x0c\x1c\r"),
    "a\r\nb",
    "a\n",
    " a ",
    "e\u0301",
    '"tool_result"',
)


def _is_core(shape: lines.Shape) -> bool:
    entry = shape(0, "0.").entry
    return bool(entry and entry.kind in lines.PLAIN and entry.uuid and entry.text)


_CORE_SHAPES = [*filter(_is_core, lines.ENTRIES.values()), lines.ODD["CRLF"]]


def dialogue(count: int, length: int = 0, filler: str = "x") -> list[Line]:
    return [(assistant if n % 2 else user)(n, numbered_text(n, length, filler)) for n in range(count)]


@cache
def plain_boundaries() -> list[Sighting]:
    return [
        collected([]),
        collected([assistant(0, "0."), assistant(1, "1."), user(2, "2."), user(3, "3.")]),
        *_awkward_lines(),
        *_vector_rows_astray(),
        *_at_the_text_caps(),
        *_each_shape(_CORE_SHAPES, 0),
        *_every_subset_previewed(),
        *_at_the_entry_cap(),
        *_at_scale(),
    ]


@cache
def strict_boundaries() -> list[Sighting]:
    shapes = _each_shape((lines.ENTRIES | lines.NEVER_INDEXED | lines.ODD).values(), 501)
    texts = (
        collected([summary(0, t), user(1, t), assistant(2, t)]) for t in (*_AWKWARD, " ", "\0", "a\ud83d")
    )
    return [*shapes, *texts, *_around_collected_bytes(), *_repeats(), *_cut_and_uncut_turns()]


@cache
def untidy_sightings() -> list[Sighting]:
    """Rows that are out of order, padded, repeated or over a cap."""
    whole = collected([user(0, " 0. "), assistant(1, "1.\n"), user(2, "2.E\u0301")])
    roomy = Limits(preview_chars=1100, preview_entries=502, vector_chars=1100)
    return [
        whole.but(vectors=whole.vectors[::-1]),
        without_raw(whole).but(vectors=whole.vectors[::-1], preview=whole.preview[::-1]),
        without_raw(whole).but(preview=whole.preview * 2),
        *(
            without_raw(collected(each, roomy)).but(limits=Limits())
            for each in (dialogue(2, 1100), dialogue(502))
        ),
    ]


@cache
def damaged_boundaries() -> list[Sighting]:
    """Each accident at each place, beside each store alone, so that one piece of evidence must suffice."""
    whole = collected(
        [summary(0, "0."), user(1, "1.a"), tool_result(2, "2."), assistant(3, "3.b"), user(4, "4.c")]
    )
    views = (whole.but(vectors=()), without_preview(whole), without_preview(whole).but(vectors=()))
    small = [
        accident(view, place)
        for accident in damage.ACCIDENTS.values()
        for view in views
        for place in (0, 1, 3, 4)
    ]
    distinct = list({repr(sighting): sighting for sighting in small}.values())
    return [*distinct, *_damage_at_the_caps(), *_damage_among_repeats()]


def _every_subset_previewed() -> Iterator[Sighting]:
    for cap in (500, 2, 3):
        whole = collected(dialogue(5)).but(vectors=(), limits=Limits(preview_entries=cap))
        for kept in product((True, False), repeat=5):
            numbers = tuple(n for n in range(5) if kept[n])
            yield whole.but(preview=tuple(whole.preview[n] for n in numbers), previewed=numbers)


def _at_the_text_caps() -> Iterator[Sighting]:
    for length, filler in product((499, 500, 501), ("x", "é", "\U0001f600")):
        yield collected(dialogue(2, length, filler)).but(vectors=())
    # "User: " and "Assistant: " with their newlines add 19, so these turns have 999 to 1001 code points.
    for length, filler in product((480, 481, 482), ("x", "\U0001f600")):
        yield collected(
            [user(0, numbered_text(0, 500, filler)), assistant(1, numbered_text(1, length, filler))]
        )
    yield collected(dialogue(4, 700), Limits(preview_chars=700, vector_chars=1200))


def _vector_rows_astray() -> Iterator[Sighting]:
    whole = collected(dialogue(6))
    first, second, third = whole.vectors
    for changes in (
        {"timestamp": third["timestamp"]},
        {"timestamp": second["timestamp"].replace(".100", ".900")},
        {"timestamp": ""},
        {"text_preview": second["text_preview"][:-1]},
        {"text_preview": second["text_preview"] + "more"},
        {"text_preview": ""},
        {"text_preview": first["text_preview"], "timestamp": first["timestamp"]},
    ):
        yield whole.but(vectors=(first, second | changes, third))
    yield whole.but(vectors=(first | {"chunk_idx": 2}, third | {"chunk_idx": 0}))
    # Twelve turns, so that a chunk_idx sorted as a string shows.
    yield collected(dialogue(26), Limits(preview_entries=24))


def _at_the_entry_cap() -> Iterator[Sighting]:
    yield collected(dialogue(499))
    yield collected(dialogue(501))
    for count in (500, 501):  # a lost first line, under and at the cap
        service = simulate(
            [(line, "nothing" if n else "pass mid-line") for n, line in enumerate(dialogue(count))]
        )
        yield sighting_of(service).but(vectors=())
    yield collected(dialogue(1100), passes=(300, 900))


def _at_scale() -> Iterator[Sighting]:
    whole = collected(dialogue(1100), Limits(preview_entries=1100)).but(vectors=(), limits=Limits())
    for numbers in ((0, 1099), tuple(range(0, 1100, 2))):  # one very long gap, and very many
        yield whole.but(preview=tuple(whole.preview[n] for n in numbers), previewed=numbers)
    for length, filler in ((70_000, "é"), (1_100_000, "x")):
        yield collected([user(0, numbered_text(0, length, filler)), assistant(1, "1.")]).but(vectors=())


def _each_shape(shapes: Iterable[lines.Shape], length: int) -> Iterator[Sighting]:
    for shape in shapes:
        alone = collected([shape(0, "0.a")])
        yield alone
        if alone.vectors:
            yield alone.but(vectors=(alone.vectors[0] | {"timestamp": "2025-12-31T00:00:00Z"},))
        yield collected(
            [user(0, "0."), shape(1, numbered_text(1, length)), assistant(2, "2."), user(3, "3.")]
        )


def _awkward_lines() -> Iterator[Sighting]:
    for text in _AWKWARD:
        yield collected([user(0, text), assistant(1, text * 2)])
    last = assistant(1, "1.")
    yield collected([user(0, "0."), Line(last.text.rstrip(), last.entry)])


def _around_collected_bytes() -> Iterator[Sighting]:
    session = [
        user(0, "0." + "é" * 9),
        tool_result(1, "\U0001f600" * 9),
        lines.ODD["CRLF"](2, "2."),
        Line("\n"),
    ]
    session += [assistant(4, "4."), user(5, "5."), assistant(6, "6.")]
    whole = collected(session).but(vectors=())
    ends = [len(Sighting(raw=tuple(session[:count])).data) for count in (5, 6, 7)]
    for size in (0, *(end + step for end in ends for step in (-2, 0, 1))):
        if size <= ends[-1]:
            yield whole.but(preview=whole.preview[:2], previewed=(0, 2), collected_bytes=size)
    yield whole.but(preview=whole.preview[1:], previewed=whole.previewed[1:], collected_bytes=ends[-1])


def _repeats() -> Iterator[Sighting]:
    again = [user(0, "continue"), assistant(1, "ok")]
    prompts = [shape(n, "continue") for shape in (user, lines.undated_user) for n in range(4)]
    summaries = [summary(0, "same"), user(1, "1."), summary(2, "same"), user(3, "3."), summary(4, "same")]
    for session in ([*again, *again, user(2, "2."), *again], prompts[:4], prompts[4:], summaries):
        for cap, passes in product((500, 3), ((), (0,), (1,), (2,))):
            yield collected(session, Limits(preview_entries=cap), passes=passes)
    yield collected([summary(0, "0."), summary(1, "1."), summary(2, "2.")], passes=(0,))
    # A row whose own turn does not match takes the first match, and not the nearest or the last.
    undated = collected([lines.undated_user(n, text) for n, text in enumerate("abacd")])
    yield undated.but(vectors=(undated.vectors[0] | {"chunk_idx": 3},))
    yield undated.but(vectors=(undated.vectors[1] | {"timestamp": "2026-01-01T00:00:00Z"},))
    # So many repeats that a diff which skips popular items, as difflib does, loses the thread.
    yield collected(
        [summary(n, "same") if n % 3 else user(n, f"{n}.") for n in range(330)], passes=(0, 99, 201)
    )
    yield collected([summary(n, "ab"[n % 2]) for n in range(520)], passes=(100,))


def _cut_and_uncut_turns() -> Iterator[Sighting]:
    for length, filler in product((501, 1200, 2500), ("x", "\U0001f600")):
        session = dialogue(2, length, filler)
        yield collected(session)
        yield sighting_of(simulate([(line, "Redis down") for line in session], last_pass=False))
    cut = collected(dialogue(4, 600))
    uncut = simulate([(line, "Redis down") for line in dialogue(4, 600)], last_pass=False).vectors()
    yield cut.but(vectors=(cut.vectors[0], uncut[1]))


@cache
def longest_transcript() -> list[Sighting]:
    return [Sighting(raw=tuple(dialogue(10_010)))]


@cache
def longest_line() -> list[Sighting]:
    return [collected([user(0, numbered_text(0, 13 * 2**20)), assistant(1, "1.")]).but(vectors=())]


def _damage_at_the_caps() -> Iterator[Sighting]:
    long = collected(dialogue(2, 600)).but(vectors=())
    yield damage.rewritten(long, 1, lambda text: text[:499] + "!" + text[500:])
    yield damage.rewritten(long, 1, lambda text: text[:500] + "!" + text[501:])
    yield damage.rewritten(long, 1, lambda text: text[:500])
    yield damage.rewritten(collected([user(0, "caf\u00e9")]), 0, lambda text: "cafe\u0301")
    # The same text under another uuid is another message.
    yield damage.spliced(collected(dialogue(2)), 1, 2, [assistant(7, "1.")])
    full = collected(dialogue(600)).but(vectors=())
    for number in (99, 100, 350, 599):
        yield damage.spliced(full, number, number + 1)
    yield damage.spliced(full, 600, None, [lines.UNPARSED["torn"](600, "600.")] * 2)


def _damage_among_repeats() -> Iterator[Sighting]:
    again = dialogue(2)
    yield damage.spliced(collected([*again, *again]).but(vectors=()), 2, None)
    # One uuid with two texts, where the rows around it leave only one best alignment.
    edited = collected([user(0, "0."), assistant(1, "1."), user(0, "0!")], Limits(preview_entries=2))
    yield edited
    yield damage.ACCIDENTS["a foreign preview row"](edited, 2)
    # Here the row may take either, and the counts must follow the adapter's choice.
    either = collected([user(0, "0."), user(0, "0!")], Limits(preview_entries=1))
    yield damage.ACCIDENTS["a foreign preview row"](either, 1)
    # The first row's line is gone. Matching it to a later, equal line would leave other rows unmatched.
    session = [summary(0, "same"), user(1, "1."), assistant(2, "2."), user(3, "3."), summary(4, "same")]
    whole = collected(session).but(vectors=())
    yield damage.spliced(whole.but(preview=whole.preview[:4], previewed=(0, 1, 2, 3)), 0, 1)
    # Likewise from the other end.
    yield damage.spliced(whole.but(preview=whole.preview[1:], previewed=(1, 2, 3, 4)), 4, None)
