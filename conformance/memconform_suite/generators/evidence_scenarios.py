"""Histories in which evidence of loss comes early, late or not at all. Only strict plays them."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from memconform_suite.audit_model.history import History, Run
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.generators import damage
from memconform_suite.generators.histories import EDITS, seen
from memconform_suite.generators.history_scenarios import runs, with_and_without_reopening
from memconform_suite.generators.lines import ENTRIES, assistant, summary, user
from memconform_suite.generators.transcript_boundaries import dialogue
from memconform_suite.generators.transcripts import collected, without_preview, without_raw
from memconform_suite.legacy.service import Limits
from memconform_suite.legacy.transcript import Line


@cache
def damaged_raws() -> list[History]:
    """Each kind of evidence that a sighting can bring against its own raw."""
    whole = seen(2, preview=2, vectors=2)
    views = (whole.but(vectors=()), without_preview(whole))
    return [
        runs(accident(view, 2), reopening=True) for accident in damage.ACCIDENTS.values() for view in views
    ]


def _witnesses() -> list[Sighting]:
    """Each shows alone that the session reached its last stage."""
    exact = len(seen(2).data)
    return [
        seen(preview=3),
        seen(vectors=3),
        seen().but(collected_bytes=exact + 1),
        seen(preview=1).but(collected_bytes=exact + 1),
        seen(preview=1, vectors=3),
    ]


@cache
def early_evidence() -> list[History]:
    """Evidence, then less of it, then a raw that it tells against, then a raw that it does not."""
    short, whole = seen(2), seen(3)
    sequences: list[tuple[Sighting, ...]] = [
        (seen(preview=2, vectors=2, collected_at=2), short),
        (seen(preview=1), seen(preview=2), seen(preview=3, gap=True), whole),
        (seen(preview=1), seen(1, "rewritten"), seen(1)),
        (seen(preview=2), seen(2, "without its summary"), short),
        (seen(preview=2), seen(2, "rewritten past the cap")),
        (seen(preview=1), seen(0), seen(1)),
        (seen(vectors=1), seen(0)),
        (seen(), seen(0), seen()),
        (seen(vectors=3), seen(vectors=1), short),
        (seen(vectors=1, collected_at=3), seen(preview=1, collected_at=1), short),
        (seen(preview=3), seen(preview=3, gap=True), seen(3, "without an entry")),
        (seen(2, "torn"), seen(1), short),
        (seen(2, "torn"), seen(2, "rewritten past the cap", "padded"), whole),
        (seen(2, "torn"), seen(2, "without its summary", "padded")),
        (seen(2, "torn", "padded"), short),
        (seen(2, "torn"), seen(3, "without an entry", "torn"), seen(3, "without an entry"), whole),
        (seen(2, "padded"), seen(2, "padded", "torn"), short, seen(3, "padded")),
        (short, seen(2, "torn"), seen(2, "without its tool result"), short),
        (seen(1), seen(3, "torn"), short, whole),
        (seen(2, preview=3), short, whole),
        (seen(2, vectors=3), seen(2, "padded"), whole),
        (seen(2, collected_at=3), short, whole),
    ]
    for witness in _witnesses():
        sequences += [(witness, short, whole), (witness, seen(preview=2), short, seen(2, preview=2))]
    return [*with_and_without_reopening(sequences), *_refused_evidence(), *_long_memories()]


def _refused_evidence() -> Iterator[History]:
    """A refused run leaves no evidence, and one source's evidence is not another's."""
    witness = seen(preview=3, vectors=3, collected_at=3)
    for refused in (Run((witness,), 0), Run((witness,), flaw="bad_source"), Run((witness, witness))):
        yield History((Run((seen(preview=1),)), refused, Run((seen(2),))))
        yield History((Run((seen(2),)), refused, Run((seen(2, "padded"),))))
    yield runs(witness.but(source="S"), seen(2), seen(2).but(source="S"))


def _long_memories() -> Iterator[History]:
    early = [without_raw(collected([user(n, f"{n}.")])).but(vectors=()) for n in range(12)]
    yield runs(*early, _raw(collected([user(n, f"{n}.") for n in range(1, 12)])), reopening=True)
    session = dialogue(1200)
    previews = [without_raw(collected(session[:count])).but(vectors=()) for count in (400, 800, 1200)]
    whole = _raw(collected(session))
    yield runs(*previews, damage.spliced(whole, 1, 2), whole)
    yield runs(_untrimmed_preview(session), damage.spliced(whole, 0, 1))
    again = dialogue(2)
    growing = [collected(lines) for lines in (again, [*again, *again], [*again, *again, summary(2, "2.")])]
    yield runs(*map(without_raw, growing), growing[-1])
    yield runs(*growing)
    shapes = collected([shape(n, f"{n}.") for n, shape in enumerate(ENTRIES.values())]).without_undated_rows()
    yield runs(without_raw(shapes), _raw(shapes), without_raw(shapes))
    awkward = collected([user(0, "a\ud83d"), assistant(1, "\U0001f600" * 501), summary(2, "\0 \u2028")])
    yield runs(without_raw(awkward), _raw(awkward), without_raw(awkward), reopening=True)


def _untrimmed_preview(session: list[Line]) -> Sighting:
    """From a service that was set to keep more entries than the default."""
    return Sighting(preview=collected(session, Limits(preview_entries=len(session))).preview)


def _raw(sighting: Sighting) -> Sighting:
    return without_preview(sighting).but(vectors=())


def _late_witnesses() -> list[Sighting]:
    diverged = seen(preview=2)
    changed = diverged.preview[-1] | {"content": diverged.preview[-1]["content"][:-1] + "!"}
    return [
        *_witnesses(),
        diverged.but(preview=(*diverged.preview[:-1], changed)),
        diverged.but(preview=(*diverged.preview, diverged.preview[2] | {"content": "another summary"})),
        seen(1, preview=3),
        seen(0, vectors=3),
        seen(1, collected_at=3),
        damage.spliced(seen(3), 0, 5),
        seen(3, "without an entry"),
        seen(3, "rewritten"),
    ]


@cache
def late_evidence() -> list[History]:
    """An intact raw, a witness against it, the same raw again, and at last a raw that satisfies everyone."""
    held = seen(2)
    found = [History((Run((held,)), Run((witness,), 0), Run((witness,)))) for witness in _late_witnesses()]
    sequences: list[tuple[Sighting, ...]] = [
        (held, witness, held, seen(1), seen(3, "padded")) for witness in _late_witnesses()
    ]
    sequences += [
        (held, seen(preview=2, vectors=2, collected_at=2), seen(preview=1), seen(collected_at=1)),
        (held, seen(2, collected_at=3), held),
        (held, seen(2, preview=3), seen(2, preview=2)),
        (held, seen(preview=3), seen(preview=2), seen(), seen(2, "padded")),
        (held, damage.spliced(seen(3), 0, 5), seen(2, "padded")),
        (seen(0), seen(vectors=1)),
    ]
    session = dialogue(600)
    long, preview = Sighting(raw=tuple(session)), _untrimmed_preview(session)
    sequences += [(damage.spliced(long, lost, lost + 1), preview) for lost in (0, 300, 599)]
    return [*found, *with_and_without_reopening(sequences)]


@cache
def lesser_raws() -> list[History]:
    """Raws that fall short of an intact one without showing loss in it, and raws that only seem to."""
    held = seen(2, preview=2)
    lesser = [
        seen(0),
        seen(1),
        seen(1, "torn"),
        seen(1, "padded"),
        seen(1, preview=2, vectors=2, collected_at=2),
        seen(2, "without its tool result"),
        seen(2, "without an entry", "padded"),
        seen(2, "without its summary", "padded"),
        seen(2, "rewritten"),
        seen(2, "rewritten", "padded", preview=2),
        seen(2, "rewritten past the cap"),
    ]
    no_less = [seen(2, "padded"), seen(3), seen(3, "without its tool result", "padded"), seen(2, "torn")]
    found = [History((Run((held,)), Run((raw,), 0), Run((raw,)), Run((held,), 0))) for raw in lesser]
    long = Sighting(raw=tuple(dialogue(2100)))
    swapped = [damage.rewritten(long, number, lambda text: text[:-1] + "!") for number in (0, 1050, 2099)]
    sequences: list[tuple[Sighting, ...]] = [(held, raw, seen(3, "padded")) for raw in (*lesser, *no_less)]
    # Only the length tells these apart: one byte less, and then as many bytes.
    one_blank, blank, other = (damage.spliced(held, 0, 0, [Line(text)]) for text in ("\n", " \n", "5\n"))
    sequences += [(blank, one_blank, other), (blank, EDITS["torn"](blank), one_blank, other)]
    return [*found, *with_and_without_reopening(sequences), runs(long, *swapped)]


@cache
def repeated_runs() -> list[History]:
    """Every pair from a palette, the second being run again at the same revision and at a higher one."""
    held = [seen(preview=3), seen(2), seen(2, "torn"), seen(2, preview=3), seen(2, "padded")]
    shorter_but_newer = seen(3, "without its tool result")
    new = [
        *_late_witnesses(),
        seen(0),
        seen(2),
        seen(3),
        seen(3, "torn"),
        seen(2, "rewritten"),
        shorter_but_newer,
    ]
    return [
        History((Run((first,)), Run((second,), then_reopen=bool(n % 2)), Run((second,), 0), Run((second,))))
        for n, (first, second) in enumerate(product(held, new))
    ]


@cache
def every_triple() -> list[History]:
    """Most faults between runs show in three steps, so those are all tried, from a small palette."""
    palette = [
        seen(preview=3),
        seen(vectors=3),
        seen(preview=1, collected_at=3),
        seen(1),
        seen(2, preview=2),
        seen(2, "torn"),
        seen(2, "rewritten", "padded"),
        seen(3),
        seen(3, "without an entry"),
    ]
    return [runs(*triple, reopening=bool(n % 2)) for n, triple in enumerate(product(palette, repeat=3))]
