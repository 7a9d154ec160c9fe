"""What a record takes from its entry, and the trip back."""

from collections.abc import Iterator
from typing import Any

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import expect, expect_that
from memconform_suite.generators import edits
from memconform_suite.generators.entries import good_rows, legacy_batches
from memconform_suite.generators.rows import ABSENT, LAYERS, PATH, ROOT, USER, Batch, Row, good_row
from memconform_suite.generators.scopes import deep_scope
from memconform_suite.generators.text import AWKWARD_TEXTS, BLANK_TEXTS, UNSTORABLE_TEXTS, long_text
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission import conventions
from memconform_suite.rules.admission.judging import admit, drawn_alone, each_alone, expect_admitted

_NAMES = (*AWKWARD_TEXTS, "a\x00b", long_text(300), long_text(5000))


def _rows_with_ids() -> Iterator[Row]:
    stored = good_row("m1", USER, record_id="r1")
    yield from (good_row("m1"), stored, good_row("m1").edited({"metadata.record_id": None}))
    yield from (stored.edited({"id": id}) for id in (ABSENT, None))
    yield good_row("m1", record_id="r1").edited({PATH: ABSENT})
    yield from (row.edited(edit) for edit in edits.DISTRACTIONS for row in (good_row("m1"), stored))


def _awkward_ids() -> Iterator[Batch]:
    for name in (*_NAMES, "a\x1fb"):
        yield Batch([good_row(name, text="a"), good_row("m2", record_id=name)])


@rule(
    "admission.record-id",
    level=CORE,
    cases=[each_alone(_rows_with_ids), Enumerated(_awkward_ids), drawn_alone(good_rows(), 20)],
    conventions=[conventions.UNNAMED_FIELDS],
)
def record_id_is_the_stored_id(adapter: Adapter, batch: Batch) -> None:
    """`record_id` is `metadata["record_id"]`, or else the entry's `id`, exactly.

    Usual cause: preferring `id` or `node_id`, or making up a new id.
    """
    expect_admitted(adapter, batch)


def _rows_with_texts() -> Iterator[Row]:
    yield from map(good_row("m1").edited, edits.DISTRACTIONS)
    yield from (good_row("m1", text=text) for text in ("", *BLANK_TEXTS, *AWKWARD_TEXTS, "a\x1fb", "a\x00b"))
    yield from (good_row("m1", text=" Two\r\n lines ", layer=layer) for layer in LAYERS)
    yield from (good_row("m1", text=long_text(length)) for length in (300, 2100, 70_000, 1_100_000))


def _rows_with_ill_formed_texts() -> Iterator[Row]:
    # Some languages cannot hold half a surrogate pair. They may exclude it, but not mend it.
    return (good_row("m1", text=text).doubted({}) for text in UNSTORABLE_TEXTS)


@rule(
    "admission.text-unchanged",
    level=CORE,
    cases=[
        each_alone(_rows_with_texts),
        drawn_alone(good_rows()),
        each_alone(_rows_with_ill_formed_texts, STRICT),
    ],
    conventions=conventions.NO_WORDS,
)
def text_is_unchanged(adapter: Adapter, batch: Batch) -> None:
    """`text` is the entry's `content`, unchanged, even if that is empty or very long.

    Usual cause: trimming, normalising or cutting the text, or dropping entries whose content is falsy.
    """
    expect_admitted(adapter, batch, "text")


def _rows_with_origins() -> Iterator[Row]:
    yield from (good_row("m1").edited({"metadata.origin": value}) for value in (ABSENT, None, ""))
    yield from map(good_row("m1").edited, (*edits.NO_PATH, *edits.DISTRACTIONS))
    yield good_row("m1", origin="chat").edited({PATH: ABSENT})
    yield from (good_row("m1", USER, origin=origin) for origin in ("chat", " ", *_NAMES))


@rule("admission.origin", level=CORE, cases=[each_alone(_rows_with_origins), drawn_alone(good_rows(), 20)])
def origin_is_kept(adapter: Adapter, batch: Batch) -> None:
    """`origin` is `metadata["origin"]`, or else the empty string.

    Usual cause: a made-up default such as "legacy", or `str(None)`.
    """
    expect_admitted(adapter, batch, "origin")


def _rows_with_layers() -> Iterator[Row]:
    for row in (good_row("m1", USER), good_row("m1").edited({PATH: ABSENT})):
        yield row.edited({"layer": ABSENT})
        yield row.edited({"layer": ABSENT, "metadata.layer": "working"})
        yield row.doubted({"layer": None})  # some read null as absent, others as empty
        yield from map(row.spoiled, edits.UNKNOWN_LAYERS)
    for layer in LAYERS:
        yield good_row("m1", layer=layer)
        yield good_row("m1", layer=layer).edited({PATH: ABSENT, "metadata.layer": "episodic"})


def _rows_with_misspelt_layers() -> Iterator[Row]:
    return (good_row("m1").spoiled({"layer": name}) for name in ("Episodic", "WORKING", "working ", 7))


@rule(
    "admission.layer",
    level=CORE,
    cases=[
        each_alone(_rows_with_layers),
        drawn_alone(good_rows(), 20),
        each_alone(_rows_with_misspelt_layers),
    ],
    conventions=[conventions.NO_LAYER],
)
def layer_is_known(adapter: Adapter, batch: Batch) -> None:
    """A record keeps its entry's layer, which defaults to `semantic`. An unknown layer is excluded.

    Usual cause: one fallback for both the absent and the unknown layer, or a list that lacks a layer.
    """
    expect_admitted(adapter, batch, "layer")


def _rows_for_the_trip() -> Iterator[Row]:
    for scope in (ROOT, USER, [["org", "acme"]], [["org", "oak"], ["tenant", "acme"]], deep_scope(70)):
        yield good_row("m1", scope)
    yield from (good_row("m1", layer=layer, origin="chat", record_id="r1") for layer in LAYERS)
    for importance in (*range(1, 11), 7.5, 1.0001, 3.14159265, 0, 11):
        yield good_row("m1").doubted({"importance": importance})
    yield from (good_row("m1", text=text) for text in ("", " ", "a\x1fb", "a\x00b", long_text(70_000)))
    for name in _NAMES:
        yield good_row(name, [["org", name], [name, name]], text=name, origin=name)


def _batches_for_the_trip() -> Iterator[Batch]:
    yield Batch([good_row("m1", USER, text="one"), good_row("m1", text="two", origin="chat")])


@rule(
    "admission.round-trip",
    level=CORE,
    breadth=1,
    cases=[each_alone(_rows_for_the_trip), Enumerated(_batches_for_the_trip), Drawn(legacy_batches(), 25)],
    needs=["to_legacy"],
)
def record_survives_the_trip_back(adapter: Adapter, batch: Batch) -> None:
    """The legacy entry made from an admitted record is admitted as the same record.

    Usual cause: a payload without the scope path or the origin, or importance rounded to a whole number.
    """
    records = admit(adapter, batch.rows)["admitted"]
    if len(records) > 1:
        adapter.reopen()  # the record alone must be enough
    for record in records:
        again = adapter.call("admit", [adapter.call("to_legacy", record)])
        about = "the record after to_legacy() and admit()"
        expect_that(len(again["admitted"]) == 1, about=about, expected="one admitted record", actual=again)
        returned: dict[str, Any] = dict(again["admitted"][0])
        if abs(returned["salience"] - record["salience"]) <= 1e-9:
            returned["salience"] = record["salience"]
        expect(returned, equals=record, about=about)
