"""No row is taken for an export, and so goes unread."""

import io
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.rows.findings import ReadFindings
from memconform.rows.json_cursor import JsonCursor
from memconform.rows.json_rows import json_rows
from tests.support.rows import json_lines, run, saved

LISTS = ["items", "results", "memories", "rows", "points", "data", "result", "nodes", "relations"]
LISTS += ["edges", "ids", "documents", "metadatas", "excluded"]
OTHERS = ["count", "next", "status", "version", "user_id", "tenant_id", "id", "text", "uuid", "topic"]
MEMORY = {"id": "a", "text": "likes tea"}

scalars = st.sampled_from([None, 0, 2, "", "tea"])
items = scalars | st.sampled_from([{}, {"sku": 1}, MEMORY, []])
values = st.recursive(
    st.lists(items, max_size=3) | scalars,
    lambda inner: st.dictionaries(st.sampled_from(LISTS), inner, max_size=2),
    max_leaves=2,
)
objects = st.dictionaries(st.sampled_from(LISTS) | st.sampled_from(OTHERS), values, max_size=3)


def read(text, findings=None):
    return [row.value for row in json_rows(JsonCursor(io.StringIO(text), "file"), findings)]


@settings(max_examples=500)
@given(st.lists(objects, min_size=1, max_size=4), st.integers(0, 3), st.booleans(), st.booleans())
@example([{}, {"items": []}], 0, False, False)
def test_n_objects_give_n_rows_or_an_error(rows, at, is_last, as_array):
    """One of them has a field that no export has. Without any, the file could not be told from pages."""
    at %= len(rows)
    rows[at] = rows[at] | {"fact": "x"} if is_last else {"fact": "x"} | rows[at]
    if len(rows) == 1 and not as_array:
        rows = rows * 2  # a file's only object may be an export with any members
    try:
        found = read(json.dumps(rows) if as_array else json_lines(rows))
    except InputError as error:
        assert str(error).startswith("file, line ")
    else:
        assert found == rows


@pytest.mark.parametrize("write", [json_lines, json.dumps])
@pytest.mark.parametrize(
    "more", [{"items": []}, {"results": ["a", "b"]}, {"data": {"rows": []}}, {"items": ["x" * 200_000]}]
)
def test_a_row_keeps_a_list_that_holds_no_objects(write, more):
    rows = [more | {"uuid": "m1", "fact": "plays the oboe"}, {"uuid": "m2", "fact": "keeps bees"} | more]
    assert read(write(rows)) == rows


def test_parity_misses_rows_with_an_empty_list(tmp_path):
    rows = [{"uuid": f"m{n}", "fact": f"fact {n}", "user_id": f"u{n % 3}"} for n in range(6)]
    before = saved(tmp_path / "before", [*rows, rows[0] | {"uuid": "m6", "fact": "lost", "items": []}])
    ran = run("parity", before, "--after", saved(tmp_path / "after", rows))
    assert ran.code == 1 and "7 rows: 0 widened, 1 lost" in ran.out


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([{"fact": "x", "items": [MEMORY]}] * 2, "line 1: .* but also fact, as a row would"),
        ([{"fact": "x", "items": [{"sku": 1}]}], "line 1: .* but also fact"),
        ([{"fact": "x", "items": []}], "line 1: .* but also fact"),
        (
            [{"user_id": "ann", "items": ["tea"]}, {"user_id": "bob", "items": []}],
            "line 2: .* but line 1 has",
        ),
        ([{"results": [MEMORY]}, MEMORY], "line 1: .* but line 2 has a plain row"),
    ],
)
def test_doubt_is_an_error(objects, cause):
    with pytest.raises(InputError, match=cause):
        read(json_lines(objects))


def test_a_files_only_export_may_have_any_members_and_they_are_named():
    findings = ReadFindings()
    assert read(json.dumps({"tool": "acme", "memories": [MEMORY]}), findings) == [MEMORY]
    assert [each.what for each in findings.companions] == ["the export's own tool"]


@pytest.mark.parametrize(
    "page",
    [
        lambda rows: {"object": "list", "data": rows, "has_more": False, "first_id": None},
        lambda rows: {"result": {"points": rows, "next_page_offset": None}, "status": "ok", "time": 0.1},
        lambda rows: {"vectors": rows, "namespace": "", "usage": {"read_units": 1}, "pagination": None},
        lambda rows: {"results": rows, "relations": [{"source": "ann", "target": "tea"}]},
        lambda rows: {"items": rows, "page": 1, "pageSize": 50},
    ],
)
def test_pages_share_a_file_with_an_empty_one(page):
    assert read(json_lines([page([MEMORY]), page([]), page([MEMORY])])) == [MEMORY] * 2
