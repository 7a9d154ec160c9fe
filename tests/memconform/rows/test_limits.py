"""Input within the stated limits is read; past them it is refused, in bounded memory and time."""

import gzip
import json
import resource
import subprocess
import sys
import tracemalloc

import pytest

from memconform.base.errors import InputError
from memconform.rows import RowReader
from memconform.stores.limits import MAX_DEPTH
from tests.support.rows import as_csv, entry, json_lines, node, saved

MEMORY_CAP, CPU_SECONDS_CAP = 700 << 20, 20


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))


@pytest.mark.parametrize("write", [json_lines, json.dumps, as_csv])
def test_a_row_of_13_mb_is_read(tmp_path, write):
    text = "long " * 2_600_000
    rows = RowReader(saved(tmp_path / "rows", write([node("a"), node("b", text=text), node("c")])))
    assert [row.entry["content"] for row in rows] == ["text of a", text, "text of c"]


@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        (b'{"id": "a", "content": "', b"x", "line 1: the row is longer"),
        (b'[{"id": "a", "content": "', b"x", "line 1: the row is longer"),
        (b'{"id": "a", "content": ', b"[", "line 1: the row is nested deeper"),
        (b"id,content\na,", b"x", "line 2: the row is longer"),
        (b'id,content\na,"', b"x" * 999 + b"\n", "line 2: the row is longer"),
    ],
)
def test_a_row_of_2_gb_is_refused_under_a_cap(tmp_path, start, filler, cause):
    megabyte = gzip.compress(filler * (1_000_000 // len(filler)))
    path = saved(tmp_path / "rows.gz", gzip.compress(start) + megabyte * 2000)
    command = [sys.executable, "-m", "memconform", "admit", path]
    ran = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    assert ran.returncode == 2 and cause in ran.stderr


@pytest.mark.parametrize("write", [json_lines, json.dumps])
@pytest.mark.parametrize("length", [1, 1_000_000])
def test_the_depth_limit_is_exact(tmp_path, write, length):
    text = "x" * length
    assert (
        len(list(RowReader(saved(tmp_path / "ok", write([entry("a", text=text, x=nested(MAX_DEPTH - 1))])))))
        == 1
    )
    with pytest.raises(InputError, match=f"limit of {MAX_DEPTH} levels"):
        list(RowReader(saved(tmp_path / "deep", write([entry("a", text=text, x=nested(MAX_DEPTH))]))))


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 100_000])
def test_a_csv_cell_has_the_depth_limit_too(tmp_path, depth):
    path = saved(tmp_path / "rows.csv", as_csv([node("a", properties="[" * depth + "]" * depth)]))
    with pytest.raises(InputError, match="line 2: the row is nested"):
        list(RowReader(path))


def test_a_huge_number_is_refused(tmp_path):
    with pytest.raises(InputError, match="too many digits"):
        list(RowReader(saved(tmp_path / "rows.json", '{"id": ' + "9" * 10_000 + "}")))


@pytest.mark.parametrize("write", [json_lines, as_csv, lambda rows: json.dumps({"results": rows})])
def test_a_file_is_streamed(tmp_path, write):
    path = saved(tmp_path / "rows", write([node("a", text="x" * 10_000)] * 2000))
    tracemalloc.start()
    try:
        count = sum(1 for _ in RowReader(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 2000 and peak < path.stat().st_size / 5
