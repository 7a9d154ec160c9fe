"""The readers agree with plain parsers wherever the buffer ends, and raise only our own errors."""

import io
import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.parity import parity_after, parity_through
from memconform.rows import RowReader, json_cursor, object_walker
from memconform.rows.findings import ReadFindings
from memconform.rows.json_rows import json_rows
from tests.memconform.rows.test_dumps import ENTITY, PAYLOAD, RELATION
from tests.memconform.rows.test_formats import EXPORT, ITEM, MEM0
from tests.support.rows import ANN, as_csv, dumped, entry, json_lines, node, record, saved, vector

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=20)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)
SAMPLES = [entry("a", ANN), node("n"), vector("v"), record("r"), ITEM, MEM0["results"][0], EXPORT]
FILES = [json_lines(SAMPLES), json.dumps(SAMPLES[:-1]), json.dumps(MEM0), as_csv([node("a"), node("b", ANN)])]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "rows"


def reads_or_refuses(path):
    try:
        through_reference = parity_through(RowReader(path))
        against_itself = parity_after(RowReader(path), RowReader(path))
    except InputError as error:
        assert str(path) in str(error) or "no rows" in str(error)
    else:
        assert against_itself.differences == ()
        assert json.loads(json.dumps(through_reference.to_json()))["rows"] == against_itself.rows


@given(st.lists(values, max_size=4), st.integers(1, 40), st.sampled_from([None, 1]), st.booleans())
def test_streaming_equals_json_loads(items, chunk, indent, in_envelope):
    items = [{"id": "a"}, *items] if in_envelope else items
    text = json.dumps({"time": 1.5e300, "results": items} if in_envelope else items, indent=indent)
    with mock.patch.object(json_cursor, "CHUNK_CHARS", chunk):
        assert [found.value for found in json_rows(json_cursor.JsonCursor(io.StringIO(text), "f"))] == items


@given(st.lists(values, max_size=4), st.integers(1, 40))
def test_json_lines_keep_their_numbers(contents, chunk):
    rows = [{"id": "a", "results": content} for content in contents]
    with mock.patch.object(json_cursor, "CHUNK_CHARS", chunk):
        found = json_rows(json_cursor.JsonCursor(io.StringIO(json_lines(rows)), "f"))
        assert [(item.line, item.value) for item in found] == list(enumerate(rows, 1))


@given(st.text(min_size=1), st.text(), st.sampled_from(",;\t|"))
def test_csv_cells_come_back_exactly(scratch, id, text, delimiter):
    content = as_csv([vector("v") | {"id": id, "document": text}], delimiter=delimiter, lineterminator="\r\n")
    [row] = RowReader(saved(scratch, content))
    assert (row.entry["id"], row.entry["content"]) == (id, text)


@given(st.sampled_from(FILES), st.data())
def test_damaged_bytes(scratch, text, data):
    content = bytearray(text.encode())
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        insert = st.binary(max_size=3) | st.sampled_from([bytes([mark]) for mark in b'{}[]",:\\\n\r\0'])
        content[at : at + data.draw(st.integers(0, 30))] = data.draw(insert)
    reads_or_refuses(saved(scratch, bytes(content)))


@given(st.sampled_from(SAMPLES), st.data())
def test_fields_of_any_type(scratch, sample, data):
    odd = data.draw(
        st.dictionaries(st.sampled_from(list(sample)), values | st.floats(), min_size=1, max_size=3)
    )
    reads_or_refuses(saved(scratch, [sample | odd]))


EXPORTS = [
    *SAMPLES,
    ENTITY,
    RELATION,
    {"id": 1, "payload": PAYLOAD, "vector": {"": [1]}},
    {"result": {"points": [{"id": 1, "payload": {}}], "next_page_offset": None}, "total": 1, "next": None},
    {"ids": ["a"], "documents": ["tea"], "metadatas": [PAYLOAD], "embeddings": [[1]]},
    {"entities": [ENTITY], "relations": [RELATION], "data": None},
]


@given(st.sampled_from(EXPORTS), st.data())
def test_a_dump_of_any_shape_is_read_or_refused(scratch, sample, data):
    odd = data.draw(st.dictionaries(st.sampled_from(list(sample)), values, max_size=2))
    gone = data.draw(st.sets(st.sampled_from(list(sample)), max_size=1))
    row = {name: value for name, value in (sample | odd).items() if name not in gone}
    try:
        _, rows = dumped(saved(scratch, data.draw(st.sampled_from([[row], [sample, row], as_csv([row])]))))
    except InputError as error:
        assert str(scratch) in str(error)
    else:
        assert all(json.loads(json.dumps(row.fields)) == row.fields for row in rows)


@pytest.mark.parametrize(
    "export",
    [
        EXPORT,
        {"ids": ["a", "b"], "documents": ["x", None], "embeddings": [[1.5], [2]], "metadatas": None},
        {"ids": ["a", "b"], "documents": ["x"]},
        {"results": [{"id": "a"}], "edges": [1, 2]},
        {"results": [{"id": "a"}], "excluded": [{"id": "b"}]},
        {"data": {"edges": [1, 2]}, "uris": ["of a row"]},
    ],
)
def test_lists_that_wait_on_disk_give_the_same_rows(export):
    def read():
        findings = ReadFindings()
        try:
            return list(
                json_rows(json_cursor.JsonCursor(io.StringIO(json.dumps(export)), "file"), findings)
            ), findings.companions
        except InputError as error:
            return str(error)

    in_memory = read()
    with mock.patch.object(object_walker, "HELD_CHARS", 0):
        assert read() == in_memory
