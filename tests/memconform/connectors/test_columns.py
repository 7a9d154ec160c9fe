"""Converting a page by columns gives what converting each cell by itself gives."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memconform.stores.sql.columns import Columns
from memconform.stores.values import as_json

texts = st.sampled_from(
    [
        "",
        "a",
        "1",
        '"a"',
        "[1.5]",
        " [1]",
        "{cut",
        '{"a": [null]}',
        "[NaN]",
        "[1e999]",
        '["\\ud800"]',
        "[1] 2",
    ]
)
big = st.just(f"[{2**70}, -0.0]")
cells = st.one_of(
    st.none(), st.floats(), st.integers(), texts, big, texts.map(str.encode), st.just(b"[\xff]")
)
blobs = st.sampled_from([b"", b"abc", b"abcd", b"abc>", b"efg?", b"abc>efg?", None, "junk"])


def plain_row(doc, extra, text, embedding):
    def parsed(cell):
        try:
            return json.loads(cell)
        except (ValueError, TypeError):
            return cell

    is_container = isinstance(extra, str | bytes) and str(as_json(extra)).startswith(("{", "["))
    fields = {"doc": parsed(doc), "extra": parsed(extra) if is_container else extra, "text": text}
    if embedding in (b"abc", b"abcd", "junk"):
        return as_json(fields | {"embedding": embedding}), None
    return as_json(fields), np.frombuffer(embedding, "<f4").tolist() if embedding else None


@given(st.lists(st.tuples(cells, cells, cells, blobs), min_size=1, max_size=3))
def test_a_page_gives_the_rows_of_its_cells(records):
    names = ("doc", "extra", "text", "embedding")
    columns = Columns({name: [None] for name in names}, json_texts=["doc"])
    rows = columns.rows(dict(zip(names, zip(*records, strict=True), strict=True)))
    found = [(fields, None if vector is None else vector.tolist()) for fields, vector in rows]
    assert repr(found) == repr([plain_row(*record) for record in records])
