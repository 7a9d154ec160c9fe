import stat
import subprocess
import sys
import tempfile

import pytest

from memconform.base.errors import InputError
from memconform.connectors import source_of
from memconform.connectors.registry import source_at
from memconform.stores import copies
from memconform.stores.sql.sqlite import SqliteDatabase
from tests.memconform.connectors.reading import opened, read
from tests.support.real_stores import chroma_client, memories, qdrant_client, sqlite_table

THIRD_PARTY = """
from types import SimpleNamespace
from memconform.connectors import Connector, source_of

def at_location(location, chosen, name):
    if location.startswith("acme://"):
        return source_of(SimpleNamespace(rows=lambda: [{"text": chosen}]), name)

CONNECTOR = Connector("an Acme client", lambda value, chosen, name: None, at_location)
"""


@pytest.fixture
def temporary_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_third_partys_connector_is_found_and_a_broken_one_stops_no_other(tmp_path, monkeypatch):
    (tmp_path / "acme_connector.py").write_text(THIRD_PARTY)
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(
        "[memconform.connectors]\nacme = acme_connector:CONNECTOR\nabandoned = gone:CONNECTOR\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert [row.fields for row in read("acme://cloud#notes")[1]] == [{"text": "notes"}]
    with pytest.raises(InputError, match=r"an Acme client.*abandoned did not load \(ModuleNotFoundError"):
        source_of(3, "app.py:store")


@pytest.mark.parametrize(("value", "said"), [(None, "None"), ([], "a list"), (({}, "name"), "a dict")])
def test_what_is_no_store_is_told_what_is_accepted(value, said):
    with pytest.raises(InputError, match=rf"app\.py:store returned {said}, .*mem0 Memory.*Qdrant.*rows\(\)"):
        source_of(value, "app.py:store")


def test_what_is_no_store_is_none_and_loads_no_library(tmp_path):
    (tmp_path / "dump.jsonl").write_text("{}")
    locations = [f"{tmp_path}/dump.jsonl", str(tmp_path), f"{tmp_path}/missing#a", "-", "a\0b"]
    code = f"""
import sys
from memconform.connectors.registry import source_at
assert [source_at(location) for location in {locations!r}] == [None] * {len(locations)}
assert not {{"chromadb", "faiss", "lancedb", "langgraph", "mem0", "qdrant_client"}} & set(sys.modules)
assert not {{"duckdb", "psycopg"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("files", "module", "extra"),
    [
        (["chroma.sqlite3"], "chromadb", "chroma"),
        (["meta.json", "collection/a"], "qdrant_client", "qdrant"),
        (["a.lance/_versions/1"], "lancedb", "lancedb"),
        (["mem0.faiss"], "faiss", "faiss"),
    ],
)
def test_a_missing_library_names_its_extra_and_a_damaged_store_leaves_no_copy(
    files, module, extra, tmp_path, monkeypatch, temporary_folder
):
    for file in files:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text("damaged" * 100)
    with pytest.raises(InputError, match="cannot open"):
        source_at(str(tmp_path))
    assert list(temporary_folder.iterdir()) == []
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"needs {module}: pip install 'memconform\[{extra}\]'"):
        source_at(str(tmp_path))


@pytest.mark.parametrize("build", [chroma_client, qdrant_client, sqlite_table])
def test_a_copy_is_private_and_is_removed_after_half_a_read(build, tmp_path, temporary_folder):
    with build(tmp_path / "store", memories(2)):
        pass
    with opened(f"{tmp_path}/store") as source:
        rows = source.rows()
        next(rows)
        [copy] = temporary_folder.iterdir()
        assert stat.S_IMODE(copy.stat().st_mode) == 0o700
    source.close()
    with pytest.raises(InputError, match=r"has no \w+ typo; it has memories"):
        source_at(f"{tmp_path}/store#typo")
    assert list(temporary_folder.iterdir()) == []


def test_a_write_during_the_copy_leaves_no_torn_copy(tmp_path, monkeypatch, temporary_folder):
    run = copies._in_child
    with sqlite_table(tmp_path / "db", memories(2)) as connection:

        def with_a_write(code, given):
            result = run(code, given)
            if code == copies._COPY:
                connection.executescript("DELETE FROM memories WHERE rowid = 1")
            return result

        monkeypatch.setattr(copies, "_in_child", with_a_write)
        source = source_at(f"{tmp_path}/db")
        assert len(list(source.rows())) == 1
        source.close()
    assert list(temporary_folder.iterdir()) == []


def test_a_listing_that_ends_early_is_an_error(monkeypatch):
    monkeypatch.setattr(SqliteDatabase, "pages", lambda *_: [{"id": ["a", "b"]}])
    with (
        sqlite_table(":memory:", memories(3)) as connection,
        pytest.raises(InputError, match=r"counts 3 rows, but lists 2$"),
    ):
        read(connection)


def test_a_listing_that_repeats_one_row_for_another_is_an_error(monkeypatch):
    with qdrant_client(None, memories(3)) as client:
        points, _ = client.scroll("memories", with_vectors=True)
        monkeypatch.setattr(client, "scroll", lambda *_, **__: ([*points[:2], points[1]], None))
        with pytest.raises(InputError, match="counts 3 rows, but lists 3, of which 2 differ"):
            read(client)
