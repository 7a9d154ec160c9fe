"""Each fast path gives what the plain one does."""

import json
import os
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.base.progress import no_progress
from memconform.parity import digests, pairing, parity_between, reading
from memconform.parity.audience import Audience, Model
from memconform.parity.cells import OtherFields, ids_in, texts_in
from memconform.parity.comparison import Comparison
from memconform.parity.digests import digest_of_fields, fields_of, joined, shapes_of
from memconform.parity.flat_rows import FlatRow
from memconform.parity.levels import Owners
from memconform.parity.mapping import FieldPair
from memconform.parity.probes import Probes
from memconform.parity.side import Block, Side
from memconform.parity.through import CONTRACT_MAPPING
from memconform.parity.values import Seal, Spelling, column, flattened, unsealed
from memconform.parity.workspace import open_workspace
from memconform.rows import RowMapping, RowReader
from memconform.rows.dumps import DumpSource
from memconform.rows.even_lines import Uneven
from memconform.rows.templates import decoded, template_of
from memconform.stores.langgraph import format as langgraph
from memconform.stores.mem0 import format as mem0
from memconform.stores.records import format as records
from memconform_suite.store_model.visibility import VISIBILITIES
from tests.support.rows import saved

TIMES = ("2026-01-05", "2026-01-05T00:00:00", "2026-01-05 01:00+01", "2026-01-05T00:00:00.000000001Z")
NEARLY_TIMES = ("2026-13-05", "2026-01-05T00", "2026-W01-1", "0001-01-01T00:00+01:00", "2026-01-05\n")
TEXTS = ("", "a", "7", "7.0", "true", "[1]", "None", "zoë", "\0", "\ud83d", *TIMES, *NEARLY_TIMES)
NUMBERS = (0, 1, 7, 7.0, 0.1, -0.0, 2**70, 1767571200, 1767571200.5, float("nan"))

scalars = st.sampled_from((None, True, False, *TEXTS, *NUMBERS))
names = st.sampled_from(["a", "b", "a.b", "user"])
values = st.recursive(scalars, lambda s: st.lists(s, max_size=2) | st.dictionaries(names, s), max_leaves=4)
blocks = st.one_of(
    [
        st.lists(st.dictionaries(names, cells), min_size=1, max_size=5)
        for cells in (values, scalars, st.sampled_from(TIMES + NEARLY_TIMES))
    ]
)
spellings = st.builds(
    Spelling, st.sampled_from([unsealed, unsealed, Seal(b"salt")]), st.booleans(), st.booleans()
)
pairs = st.builds(
    FieldPair, names, names, st.just(Spelling()) | spellings, default=st.sampled_from([None, None, "", 7])
)


def both_blocks(rows):
    flat = [FlatRow(None, None, flattened(row)) for row in rows]
    parts, numbers = filter(None, (rows[:2], rows[2:])), range(len(rows))
    digest = joined([digest_of_fields(len(part), fields_of(part, shapes_of(part))) for part in parts])
    return [
        Block(numbers, its, lambda at: flat[at.start : at.stop])
        for its in (digest, digest._replace(columns=None))
    ]


@settings(max_examples=3 * settings.default.max_examples)
@given(blocks, st.lists(pairs, max_size=4), names, spellings, st.sampled_from([1, 100]))
def test_a_digest_gives_the_keys_that_the_rows_do(rows, pairs, name, spelling, glance):
    others = OtherFields(mem0.LAYOUT, [(pair.before, pair) for pair in pairs])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digests, "_GLANCE", glance)
        blocks = both_blocks(rows)
    fast, plain = (
        [
            *(
                keys.tolist()
                for keys in (ids_in(block, name), texts_in(block, name, spelling), others.of(block))
            ),
            repr(block.some_values(name, [0])),
        ]
        for block in blocks
    )
    assert fast == plain


@given(blocks, st.integers(1, 5))
def test_columns_are_the_flattened_fields_with_a_template_or_without(rows, learned_from):
    def columns(fields):
        found = digest_of_fields(len(rows), fields).columns
        return found and {
            name: (its.rows, its.types, *its.spellings, repr(its.meanings)) for name, its in found.items()
        }

    flat = list(map(flattened, rows))
    plain = columns(fields_of(flat, shapes_of(flat)))
    assert columns(fields_of(rows, shapes_of(rows))) in (plain, None)
    lines = [json.dumps(row).encode() for row in rows]
    if fitting := decoded(template_of(rows[:learned_from]), lines):
        assert columns(fitting) in (plain, None)


@given(blocks, st.sets(st.sampled_from(TEXTS)))
def test_no_row_that_holds_a_text_is_sieved_out(rows, texts):
    side = Side(mem0.LAYOUT, [FlatRow(None, None, flattened(row)) for row in rows])
    holding = {
        number
        for number, row in enumerate(side)
        if any(type(value) in (str, int) and str(value) in texts for value in row.fields.values())
    }
    assert holding <= {number for number, _ in side.that_may_hold(texts)}


@given(
    st.sampled_from(
        [
            Owners(mem0.LAYOUT, ["a=user", "b=agent"]),
            Owners(mem0.LAYOUT, ["none"]),
            Owners(langgraph.LAYOUT, ["'a'", "user|agent", "b=topic"]),
            Owners(langgraph.LAYOUT, ["-", "user"]),
            Owners(records.LAYOUT, []),
        ]
    ),
    st.lists(
        st.fixed_dictionaries(
            {"a": scalars, "b": scalars},
            optional={
                "namespace": st.lists(scalars, max_size=4) | scalars,
                "scope": st.just([["user", "a"]]),
            },
        )
    ),
)
def test_scopes_by_column_are_those_of_each_row(owners, rows):
    columns = {name: column(rows, name) for name in owners.names}
    assert list(owners.scopes_of(columns, len(rows))) == list(map(owners.scope_of, rows))


@pytest.mark.parametrize(("old", "new"), list(product(VISIBILITIES, repeat=2)))
def test_an_owner_that_stays_is_judged_as_if_it_were_the_only_one(old, new):
    levels = list(product(("user", "agent"), "xy"))
    scopes = [scope for depth in range(4) for scope in product(levels, repeat=depth)]
    models = Model(old), Model(new, ("user", "agent"))
    audience = Audience(models, (scopes, scopes))
    for scope in scopes:
        assert audience.is_unchanged(scope, scope) == audience._is_unchanged(scope, scope)
        assert audience.is_unchanged(scope, scope) or not audience.models_agree


def test_deep_scopes_take_turns_so_that_every_level_is_probed():
    scopes = [(*((f"kind{depth}", "id") for depth in range(9)), ("user", f"u{n:02}")) for n in range(30)]
    probes = Probes(scopes)

    def starred(some):
        return {kind for scope in some for query in probes.thorough(scope) for kind, id in query if id == "*"}

    assert starred(scopes[:1]) == starred(scopes[20:]) == set(dict(scopes[0]))
    assert len(starred(scopes[-1:])) == 4


def memory(number):
    return {
        "id": f"m{number}",
        "memory": f"text {number % 7}",
        "user_id": f"u{number % 3}",
        "metadata": {"a": 1},
    }


LAYOUTS = (
    dict,
    lambda row: {
        "key": row["id"][::-1],
        "namespace": ["memories", row["user_id"]],
        "value": {"text": row["memory"]},
    },
    lambda row: {
        "id": row["id"],
        "payload": {"data": row["memory"], "user_id": row["user_id"]},
        "vector": [1, len(row["id"]), int(row["memory"][-1])],
    },
    lambda row: {"id": row["id"], "content": row["memory"], "user_id": row["user_id"], "a": 1},
)
ODD_FIELDS = (
    {"metadata": None},
    {"metadata": '{"a": 2}'},
    {"metadata.a": 3},
    {"expiration_date": "2001-01-01"},
    {"userId": "u9", "user_id": None},
    {"embedding": [0.5, 1]},
    {"user_id": 1},
    {"created_at": TIMES[2]},
    {"prefix": "memories.u1", "namespace": None},
    {"value": '{"text": "text 1"}'},
    {"memory": "other", "content": "other"},
    {f"wide{number}": number for number in range(120)},
)
ODD_LINES = ("", "null", "[]", "{", '{"id": "x"}', '{"rows": []}', '{"id": NaN}', '{"id":\r"x"} {"id": "y"}')


@st.composite
def dumps(draw):
    """The bytes of one or two files."""
    rows = list(map(draw(st.sampled_from(LAYOUTS)), map(memory, draw(st.permutations(range(12)))[:10])))
    for at, odd in draw(st.dictionaries(st.integers(0, 9), st.sampled_from(ODD_FIELDS), max_size=2)).items():
        rows[at] |= odd
    lines = list(map(json.dumps, rows))
    if not draw(st.integers(0, 3)):
        lines.insert(draw(st.integers(0, 10)), draw(st.sampled_from(ODD_LINES)))
    cut, line_end = draw(st.sampled_from([3, 11])), draw(st.sampled_from(["\n", "\r\n", "\n", "\r"]))
    start, end = draw(st.sampled_from(["", "\ufeff"])), draw(st.sampled_from(["", line_end, line_end * 3]))
    return [(start + line_end.join(part) + end).encode() for part in (lines[:cut], lines[cut:]) if part]


def source_of(folder, word, contents, mapping=None):
    for number, content in enumerate(contents):
        (folder / f"{word}{number}.jsonl").write_bytes(content)
    return DumpSource(
        RowReader(*(folder / f"{word}{n}.jsonl" for n in range(len(contents))), mapping=mapping)
    )


def outcomes(piece_bytes, run):
    """With every fast path, and with none."""

    def uneven(*_):
        raise Uneven

    for is_plain in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reading, "PIECE_BYTES", piece_bytes)
            if is_plain:
                patch.setattr(reading, "even_files", uneven)
                patch.setattr(digests, "_MOST_COLUMNS", 0)
                patch.setattr(pairing, "_shortcut", lambda stage: stage._replace(among="false"))
            try:
                yield run()
            except InputError as error:
                yield str(error)


@settings(max_examples=2 * settings.default.max_examples)
@given(
    dumps(),
    st.integers(20, 3000),
    st.sampled_from([None, None, RowMapping("mem0"), RowMapping(levels=("userId=user",))]),
)
def test_files_read_in_pieces_give_the_same_side(tmp_path_factory, contents, piece_bytes, mapping):
    def read():
        source = source_of(tmp_path_factory.getbasetemp(), "side", contents, mapping)
        side = reading.read_side(source, "", no_progress)
        seen = list(side.names.items()), side.dimensions, side.sample, side.layout
        return repr(
            [list(side), [side[n] for n in range(len(side))], seen, source.layout, list(source.doubts)]
        )

    fast, plain = outcomes(piece_bytes, read)
    assert fast == plain


@settings(max_examples=settings.default.max_examples // 5)
@given(dumps(), dumps(), st.integers(100, 3000))
def test_files_read_in_pieces_give_the_same_report(tmp_path_factory, before, after, piece_bytes):
    folder = tmp_path_factory.getbasetemp()

    def report():
        return parity_between(
            source_of(folder, "before", before), source_of(folder, "after", after)
        ).to_json()

    fast, plain = outcomes(piece_bytes, report)
    assert fast == plain


alike_rows = st.lists(
    st.builds(
        lambda id, user, text, layer: FlatRow(
            "", 0, {"id": id, "scope": [["user", user]], "text": text, "layer": layer}
        ),
        *map(st.sampled_from, ([None, "1", "2", "3"], "ab", ["x", "X", "y", "z"], "pq")),
    ),
    max_size=6,
)


@settings(max_examples=settings.default.max_examples // 3)
@given(alike_rows, alike_rows, st.booleans())
def test_shortcuts_make_the_pairs_that_the_stages_do(before, after, keeps_ids):
    def pairs():
        sides = Side(records.LAYOUT, before), Side(records.LAYOUT, after)
        with open_workspace() as workspace:
            Comparison(workspace, sides, replace(CONTRACT_MAPPING, keeps_ids=keeps_ids), no_progress)
            return sorted(workspace.rows("FROM pairs"))

    fast, plain = outcomes(reading.PIECE_BYTES, pairs)
    assert fast == plain


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workers_read_an_ordinary_dump_without_copying_it(tmp_path, monkeypatch, layout):
    dump = saved(tmp_path / "a.jsonl", [layout(memory(number)) for number in range(60)])
    plain = reading.read_row_by_row(DumpSource(RowReader(dump)), "", no_progress)
    monkeypatch.setattr(reading, "PIECE_BYTES", 200)
    monkeypatch.delattr(Side, "extend")
    side = reading.read_side(DumpSource(RowReader(dump)), "", no_progress, jobs=2 if layout is dict else 1)
    assert (list(side), side.names) == (list(plain), plain.names)


@pytest.mark.parametrize("edit", [lambda text: text.replace("text", "test"), lambda text: text[:100]])
def test_a_dump_that_is_rewritten_meanwhile_gives_no_verdict(tmp_path, edit):
    before, after = (saved(tmp_path / f"{name}.jsonl", list(map(memory, range(9)))) for name in "ab")

    def rewrite(doing, *_):
        if doing == "Comparing the rows before":
            after.write_text(edit(after.read_text()))
            os.utime(after, (0, 0))

    with pytest.raises(InputError, match=r"b\.jsonl changed while it was read"):
        parity_between(DumpSource(RowReader(before)), DumpSource(RowReader(after)), progress=rewrite)
