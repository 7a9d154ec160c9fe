"""SQL never calls two rows equal that the plain judge tells apart; and it does prove the ordinary ones."""

import csv
import gzip
import json
from dataclasses import replace
from itertools import combinations, product

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.base.progress import no_progress
from memconform.parity import open_source, parity_between
from memconform.parity.checks.all import CHECKS
from memconform.parity.checks.check import Pair
from memconform.parity.comparison import Options, pair_sides
from memconform.parity.keys import surveyed_mapping
from memconform.parity.learning import learn_mapping
from memconform.parity.levels import Owners
from memconform.parity.mapping import AFTER, BEFORE, FieldPair, Mapping, Pins, SideMapping
from memconform.parity.side import Side
from memconform.parity.tables.opening import dump_tables
from memconform.parity.tables.spooled import SpooledTable
from memconform.parity.values import ValueComparer, flattened
from memconform.parity.workspace import open_workspace
from memconform.rows import RowMapping, RowReader
from memconform.rows.dumps import DumpSource

TIMES = ["2026-01-05", "2026-01-05T00:00:00", "2026-01-05 01:00:00+01", "2026-01-05T00:00:00.0000009Z"]
TIMES += [
    "2026-01-04T24:00:00",
    "2026-01-05T01:00+01:00",
    "2026-01-05T00:00:00.5",
    "2026-02-30",
    "1767571200",
]
TEXTS = ["", " ", "a", "A", "7", "7.0", "007", "true", "[1]", '{"a": 1}', '{"a": 1,}', '"a"', "a,b\n", "null"]
TEXTS += ["zoë", "zoë", "\\", "\0", "\ud83d", "semantic"]
WHOLE = [0, 1, 7, -7, 1767571200, 1767571200000, 1767571200500, 1767571200000000900, 2**70, 2**70 + 1]
OTHERS = [7.0, 0.1, 0.10000000149011612, -0.0, 1767571200.5, float("nan"), True, False, [], [1], ["1"], [[1]]]
OBJECTS = [{}, {"a": 1}, {"a": "1"}, {"a": None}, {"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": {"b": 1}}]
POOLS = TIMES, TEXTS, WHOLE, OTHERS, OBJECTS
ALL = [value for pool in POOLS for value in pool]


def as_json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def as_gzip(path, rows):
    path.write_bytes(gzip.compress("".join(json.dumps(row) + "\r\n" for row in rows).encode()))


def as_array(path, rows):
    path.write_text(json.dumps(rows, indent=1))


def as_export(path, rows):
    path.write_text(json.dumps({"results": rows}))


def as_csv(path, rows):
    with path.open("w", newline="", errors="replace") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            writer.writerow({k: v if v is None or type(v) is str else json.dumps(v) for k, v in row.items()})


def as_parquet(path, rows):
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.with_suffix(".lines").write_text(lines, errors="replace")
    duckdb.sql(f"COPY (FROM read_json('{path.with_suffix('.lines')}')) TO '{path}' (FORMAT parquet)")


WRITERS = as_json_lines, as_gzip, as_array, as_export, as_csv, as_parquet


def compared(folder, writers, rows, mapping_of):
    """The comparison of two files, while its workspace is open."""
    paths = folder / "before", folder / "after"
    for write, path, its_rows in zip(writers, paths, rows, strict=True):
        write(path, its_rows)
    as_table = RowMapping("table", null="")
    old, new = (DumpSource(RowReader(path, mapping=as_table)) for path in paths)
    with open_workspace() as workspace:
        sides = Side(workspace, old, "before", no_progress), Side(workspace, new, "after", no_progress)
        for side in sides:
            side.load(dump_tables(workspace, side.source))
        mapping = surveyed_mapping(sides, lambda: mapping_of(*sides))
        yield pair_sides((old, new), sides, mapping, Options())


def by_name(pair):
    """Each field is held to its namesake, with the comparer and the default of this pair."""

    def mapping_of(old, new):
        comparer = replace(pair.comparer, untyped=(old.layout.is_untyped, new.layout.is_untyped))
        names = sorted({*old.names, *new.names} - {"id", "text", "user"})
        fields = tuple(replace(pair, before=name, after=name, comparer=comparer) for name in names)
        sides = (
            SideMapping(Owners(side.layout, ["user=user"]), "text", "id", "id", "tags") for side in (old, new)
        )
        return Mapping(*sides, fields)

    return mapping_of


pools = st.tuples(st.sampled_from(POOLS), st.lists(st.sampled_from(ALL), max_size=3)).map(
    lambda drawn: [None, *drawn[0], *drawn[1]]
)
units = st.sampled_from([0, 1, 1000, 10**6, 10**9])
pairs = st.builds(
    FieldPair,
    st.none(),
    st.none(),
    st.builds(
        ValueComparer,
        is_time=st.booleans(),
        units=st.tuples(units, units),
        has_booleans=st.booleans(),
        is_typed=st.booleans(),
    ),
    default=st.sampled_from([None, None, "", 7, "semantic"]),
    is_respelled=st.booleans(),
)


@given(
    *[st.sampled_from(WRITERS)] * 2,
    pools,
    st.none() | pools,
    st.sampled_from(["x", "x", "text", "user"]),
    pairs,
)
def test_what_sql_proves_equal_the_judge_finds_equal(
    tmp_path_factory, write_old, write_new, olds, news, name, pair
):
    cells = list(product(olds, news or olds))
    rows = [
        [
            {"id": f"m{n}", "text": "a text", "user": "ann", "x": "x"} | {name: cell[side]}
            for n, cell in enumerate(cells)
        ]
        for side in (BEFORE, AFTER)
    ]
    for comparison in compared(tmp_path_factory.mktemp("sql"), (write_old, write_new), rows, by_name(pair)):
        checks = [check(comparison) for check in CHECKS]
        asked = " UNION ALL ".join(f"({query})" for check in checks for query in check.suspects())
        unseen = list(comparison.workspace.rows(f"SELECT old, new FROM pairs WHERE old NOT IN ({asked})"))
        assert comparison.workspace.one("SELECT count(*) FROM pairs") == len(cells)
        olds, news = list(comparison.before), list(comparison.after)
        for old, new in ((olds[one], news[other]) for one, other in unseen):
            judged = Pair(
                old, new, comparison.served_at(BEFORE, old), comparison.served_at(AFTER, new), False, (), 0
            )
            assert not [found for check in checks for found in check.of_pair(judged)], (old, new)


@pytest.mark.parametrize("odd", [{}, {"half": "\ud83d"}], ids=["keyed by SQL", "keyed by Python"])
def test_one_number_in_two_units_is_not_proved_equal(tmp_path, odd):
    rows = [{"id": f"m{n}", "text": "a text", "user": "ann", "x": 1767571200} | odd for n in range(3)]
    pair = FieldPair(None, None, ValueComparer(is_time=True, units=(10**9, 10**6)))
    for comparison in compared(tmp_path, (as_json_lines,) * 2, (rows, rows), by_name(pair)):
        assert comparison.workspace.one("SELECT count(*) FROM equals") == 0


@given(
    st.sampled_from(WRITERS),
    st.lists(st.tuples(*[st.sampled_from([None, *ALL])] * 2), min_size=1, max_size=9),
)
@settings(max_examples=settings.default.max_examples // 2)
def test_a_side_has_the_rows_and_fields_that_the_reader_gives(tmp_path_factory, write, cells):
    path = tmp_path_factory.mktemp("side") / "rows"
    write(path, [{"id": f"m{n}", "text": text, "x": x} for n, (text, x) in enumerate(cells)])
    with open_source(str(path), RowMapping(null="")) as source, open_workspace() as workspace:
        read = [(row.line, flattened(row.fields)) for row in source.rows()]
        side = Side(workspace, source, "before", no_progress)
        side.load(dump_tables(workspace, source))
        side.survey()
        assert repr([(row.line, row.fields) for row in side]) == repr(read)
        assert side.names == {name: sum(name in row for _, row in read) for _, row in read for name in row}


def memory(number):
    return {
        "id": f"m{number}",
        "text": f'the "text" of\n{number}, für {number % 7}',
        "user": f"u{number % 3}",
        "made": f"2026-01-05T10:00:{number % 60:02}+00:00",
        "meta": {"topic": f"topic {number % 5}", "weight": number, "tags": ["a", str(number)]},
    }


def learned(old, new):
    return learn_mapping(old, new, Pins(), Pins().moves())


@pytest.mark.parametrize(
    "writers", list(combinations(WRITERS, 2)), ids=lambda two: "-".join(w.__name__ for w in two)
)
def test_sql_alone_proves_an_ordinary_migration(tmp_path, writers):
    before = list(map(memory, range(40)))
    after = [row | {"made": 1767607200_000 + 1000 * n} for n, row in enumerate(before)][::-1]
    for comparison in compared(tmp_path, writers, (before, after), learned):
        assert comparison.workspace.one("SELECT count(*) FROM equals") == 40
        assert isinstance(comparison.after.tables[0], SpooledTable) == (writers[1] is as_export)


def test_texts_that_differ_in_two_bytes_have_other_digests():
    """DuckDB's own `hash` fails this."""
    changed = "repeat('.', i) || chr(a::INT) || repeat('.', gap) || chr(b::INT) || repeat('.', 40 - i - gap)"
    texts = f"SELECT {changed} AS s FROM range(8, 16) t(i), range(16) u(gap), "
    texts += "range(48, 123) v(a), range(48, 123) w(b)"
    with open_workspace() as workspace:
        assert workspace.one(f"SELECT count(DISTINCT s) - count(DISTINCT digest(s)) FROM ({texts})") == 0


def parity(before, after, **options):
    with open_source(str(before)) as old, open_source(str(after)) as new:
        return parity_between(old, new, **options)


ODD_ROWS = {
    "a key that the sample lacks": ({"rare": 1}, {"rare": 2}),
    "another type": ({"meta": {"topic": "7"}}, {"meta": {"topic": 7}}),
    "an object in place of a text": ({"made": {"a": 1}}, {"made": {"a": 2}}),
    "a text in place of an object": ({"meta": "one"}, {"meta": "two"}),
    "half a surrogate pair": ({"text": "\ud83d"}, {"text": "\ud83e"}),
    "a very long text": ({"text": "long " * 300_000}, {"text": "long " * 300_000 + "er"}),
    "NaN": ({"meta": {"weight": float("nan")}}, {"meta": {"weight": None}}),
}


@pytest.mark.parametrize("write", [as_json_lines, as_array, as_export])
@pytest.mark.parametrize("what", ODD_ROWS)
def test_a_row_outside_the_sample_is_judged_too(tmp_path, monkeypatch, write, what):
    monkeypatch.setattr("memconform.parity.side.SAMPLED_ROWS", 20)
    rows = list(map(memory, range(300)))
    for name, odd in zip(("one", "same", "other"), (*ODD_ROWS[what][:1], *ODD_ROWS[what]), strict=True):
        write(tmp_path / name, [*rows[:-1], rows[-1] | odd])
    assert parity(tmp_path / "one", tmp_path / "same").passed
    assert [found.record_id for found in parity(tmp_path / "one", tmp_path / "other").differences] == ["m299"]


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('{"id": "m1", "text": "cut', "line 301: not JSON"),
        ('{"results": [{"id": "x", "text": "y", "user": "u1"}]}', "looks like an export"),
        ('{"namespace": ["a"], "key": "k", "value": {}}', "two kinds of store"),
    ],
)
def test_a_bad_line_outside_the_sample_is_named(tmp_path, monkeypatch, line, told):
    monkeypatch.setattr("memconform.parity.side.SAMPLED_ROWS", 20)
    as_json_lines(tmp_path / "before", map(memory, range(300)))
    (tmp_path / "after").write_text((tmp_path / "before").read_text() + line + "\n")
    with pytest.raises(InputError, match=told):
        parity(tmp_path / "before", tmp_path / "after")


def test_a_key_that_comes_twice_counts_as_python_reads_it(tmp_path):
    as_json_lines(tmp_path / "before", map(memory, range(9)))
    text = (tmp_path / "before").read_text()
    (tmp_path / "after").write_text(text.replace('"weight": 4', '"weight": 4, "weight": 5'))
    assert [found.record_id for found in parity(tmp_path / "before", tmp_path / "after").differences] == [
        "m4"
    ]


def test_an_array_of_many_chunks_keeps_its_lines(tmp_path, monkeypatch):
    monkeypatch.setattr("memconform.parity.tables.json_file.CHUNK_BYTES", 4000)
    rows = [memory(n) | {"parts": [{"a": "}, {"}, {"b": 2}]} for n in range(200)]
    as_array(tmp_path / "before", rows)
    as_json_lines(tmp_path / "after", rows[:-1])
    [lost] = parity(tmp_path / "before", tmp_path / "after").differences
    assert (tmp_path / "before").read_text().splitlines()[lost.line] == '  "id": "m199",'


@pytest.mark.parametrize("edit", [lambda text: text.replace("text", "test"), lambda text: text[:100]])
def test_a_dump_that_is_rewritten_meanwhile_gives_no_verdict(tmp_path, edit):
    for name in "ab":
        as_json_lines(tmp_path / name, map(memory, range(9)))

    def rewrite(doing, *_):
        if doing == "Comparing the old rows":
            (tmp_path / "b").write_text(edit((tmp_path / "b").read_text()) + "\n")

    with pytest.raises(InputError, match="b changed while it was read"):
        parity(tmp_path / "a", tmp_path / "b", progress=rewrite)
