"""Files as people and their tools save them give the clean file's rows, or a message that names the cause."""

import csv
import gzip
import json
import subprocess
import sys

import pytest

from memconform.base.errors import InputError
from memconform.rows import RowReader
from tests.support.rows import ANN, as_csv, json_lines, node, saved

ROWS = [
    node("a", text='thé, "vert"\u2028'),
    node("NULL", ANN, label="two\r\nlines"),
    node("c", scope_path=None),
]
LINES, ARRAY, CSV = json_lines(ROWS), json.dumps(ROWS, indent=2, ensure_ascii=False), as_csv(ROWS)
HEADER, _, BODY = CSV.partition("\n")

ORDINARY = {
    "array.json": ARRAY,
    "envelope.json": json.dumps({"count": 3, "rows": ROWS}),
    "pages.json": json.dumps(ROWS[:1]) + json.dumps(ROWS[1:]),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "no-suffix": LINES,
    "json-named.csv": LINES,
    "crlf.jsonl": LINES.replace("\n", "\r\n"),
    "cr.jsonl": LINES.replace("\n", "\r"),
    "blank-lines.jsonl": "\n \n" + LINES.replace("\n", "\n\n"),
    "no-final-newline.jsonl": LINES.rstrip(),
    "joined-with-marks.jsonl": "".join(f"\ufeff{line}\n" for line in LINES.splitlines()),
    "utf-16.json": ARRAY.encode("utf-16"),
    "unmarked.json": ARRAY.encode("utf-16-le"),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "plain.csv": CSV,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "excel.csv": as_csv(ROWS, lineterminator="\r\n").encode("utf-8-sig"),
    "utf-16.txt": as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + as_csv(ROWS, delimiter=";").replace("5.5", "5,5"),
    "pipes.csv": as_csv(ROWS, delimiter="|"),
    "all-quoted.csv": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "title.csv": f"Memory export\n,,,\n\n{CSV},,,,,,,\n(3 rows)\n",
    "header-case.csv": f"{HEADER.upper().replace('_', ' ')}\n{BODY}",
    "spaced.csv": as_csv(ROWS, delimiter=";").replace(";", "; "),
    "trailing-delimiter.csv": as_csv([row | {"": ""} for row in ROWS]),
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "null-word.csv": as_csv([*ROWS[:2], ROWS[2] | {"scope_path": "NULL"}]),
    "reordered.csv": as_csv([dict(reversed(row.items())) for row in ROWS]),
}
REFUSED = {
    "torn.jsonl": (LINES[:-30], "line 3: not JSON"),
    "torn-in-the-middle.jsonl": (LINES[:40] + "\n" + LINES, "line 1: not JSON"),
    "row-or-envelope.json": (
        json.dumps({"items": [{"text": "x" * 200_000}], "id": "a"}),
        "both an id and a list",
    ),
    "unclosed.json": (ARRAY[:-1], "ends too early"),
    "comment.jsonl": (f"{LINES}// end\n", "line 4: not JSON: comments"),
    "fenced.json": (f"```json\n{ARRAY}\n```", "code fences"),
    "comma.json": (ARRAY[:-2] + ",]", "a comma comes before"),
    "comma.jsonl": (LINES.replace("null}", "null,}"), "line 3: not JSON: a comma comes before"),
    "latin-1.json": (ARRAY.encode("latin-1", "replace"), "line 8: not valid UTF-8"),
    "latin-1.csv": (CSV.replace("NULL", "é").encode("latin-1"), "line 3: not valid UTF-8"),
    "half.json": (ARRAY.encode("utf-16")[:-1], "not valid utf-16"),
    "torn.jsonl.gz": (gzip.compress(LINES.encode())[:-20], "cannot read"),
    "sheet.xlsx": (b"PK\x03\x04....", "save it as CSV"),
    "no-header.csv": (BODY, "header of known columns"),
    "twice.csv": (f"{HEADER},scope_path\n{BODY}", "scope_path twice"),
    # The last column is the scope: taken as null, the row would move to the tenant root.
    "short.csv": (CSV.removesuffix(",\n"), "line 5: the header has 8 columns, but this row has 7"),
    "long.csv": (CSV.removesuffix("\n") + ",x", "this row has 9"),
    "open-quote.csv": (CSV + '"d,acme', "line 6: not CSV"),
    "python-dict.csv": (as_csv([node("a", properties="{'a': 1}")]), "properties does not hold JSON"),
}


def entries(path):
    return [row.entry for row in RowReader(path)]


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_gives_the_clean_rows(tmp_path, name):
    clean = entries(saved(tmp_path / "clean.jsonl", LINES))
    assert [entry["id"] for entry in clean] == ["a", "NULL", "c"]
    assert entries(saved(tmp_path / name, ORDINARY[name])) == clean


@pytest.mark.parametrize("name", REFUSED)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        entries(saved(tmp_path / name, content))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("array.json", [2, 15, 28]),
        ("blank-lines.jsonl", [3, 5, 7]),
        ("cr.jsonl", [1, 2, 3]),
        ("title.csv", [5, 6, 8]),
    ],
)
def test_a_row_is_located_by_its_first_line(tmp_path, name, lines):
    assert [row.line for row in RowReader(saved(tmp_path / name, ORDINARY[name]))] == lines


def test_a_row_without_an_id_is_no_envelope(tmp_path):
    rows = [{"content": "x", "items": []}]
    assert entries(saved(tmp_path / "rows.jsonl", rows)) == rows


def test_spaces_in_a_csv_cell_are_data(tmp_path):
    [read] = entries(saved(tmp_path / "rows.csv", as_csv([node(" a ", tenant_id=" acme ")])))
    assert (read["id"], read["tenant_id"]) == (" a ", " acme ")


@pytest.mark.parametrize("name", ["absent.json", ".", "nul\0.json"])
def test_a_file_that_cannot_be_opened(tmp_path, name):
    with pytest.raises(InputError, match="cannot read"):
        entries(tmp_path / name)


def test_rows_can_come_through_a_pipe():
    command = [sys.executable, "-m", "memconform", "admit", "-"]
    piped = subprocess.run(command, input=CSV.encode(), capture_output=True, check=True)
    assert b"3 read = 3 admitted" in piped.stdout
