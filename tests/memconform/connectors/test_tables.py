import json
import sqlite3
from contextlib import closing

import numpy as np
import psycopg
import pytest
from psycopg.rows import dict_row

from memconform.base.errors import InputError
from memconform.connectors.registry import source_at
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_whole,
    files_of,
    identities,
    opened,
    parity,
    read,
)
from tests.support.real_stores import memories, postgres_table, sqlite_table

IN_POSTGRES = pytest.mark.needs("postgres")
FOURTH = {
    "id": memories(4)[3]["id"],
    "text": memories(4)[3]["text"],
    "user_id": "ann",
    "metadata": {"topic": "topic3", "agent_id": "coach"},
}


def assert_is_the_table(store):
    source, rows = read(store)
    assert_whole(source, rows, memories(PAST_A_PAGE), lambda fields: fields["text"])
    assert FOURTH in [row.fields for row in rows]
    assert (source.layout.id, source.layout.levels, source.layout.can_filter) == ("id", None, True)
    assert source.searches_by == ("vector" if source.table_settings.product == "Postgres" else None)
    return source


def run(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statements)


def test_a_sqlite_table_is_read_whole_and_left_byte_for_byte(tmp_path):
    file = tmp_path / "my #1.db"
    with sqlite_table(file, memories(PAST_A_PAGE)) as connection:
        connection.execute("CREATE VIRTUAL TABLE words USING fts5(text)")
        connection.row_factory = lambda cursor, row: "the application's own"
        (tmp_path / "link").symlink_to(file)
        before = files_of(tmp_path)
        ways = [connection, str(file), f"{tmp_path}/link#MEMORIES", f"sqlite:///{file}#memories"]
        assert len({assert_is_the_table(way).identities for way in ways}) == 1
        assert files_of(tmp_path) == before


def test_rows_that_are_still_in_the_write_ahead_log_are_read(tmp_path):
    with sqlite_table(tmp_path / "db", memories(2)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; INSERT INTO memories (id) VALUES ('new')")
        assert read(str(tmp_path / "db"))[0].counted == 3


def test_a_copy_never_keeps_a_writer_out_and_a_connection_sees_its_write(tmp_path):
    with sqlite_table(tmp_path / "db", memories(PAST_A_PAGE)) as connection:
        with opened(str(tmp_path / "db")) as source:
            rows = source.rows()
            next(rows)
            connection.executescript("UPDATE memories SET user_id = 'eve'")
            assert "eve" not in {row.fields["user_id"] for row in rows}
        with opened(connection) as source:
            rows = source.rows()
            next(rows)
            connection.executescript("UPDATE memories SET user_id = 'ann'")
            with pytest.raises(InputError, match="changed while it was read"):
                list(rows)


def test_uncommitted_rows_raise_a_doubt():
    with sqlite_table(":memory:", memories(2)) as connection, sqlite_table(":memory:", []) as another:
        connection.execute("DELETE FROM memories")
        assert "in a transaction" in read(connection)[0].doubts[0]
        assert connection.in_transaction
        assert identities(connection) != identities(another)


def test_sqlite_columns_keep_their_values():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("""
            CREATE TABLE "a""b" (n, text, note, tags, doc JSON, raw BLOB, embedding, PRIMARY KEY (n, text));
            INSERT INTO "a""b" VALUES
                (9007199254740993, '[1]', '[1]', '["x"]', '"y"', x'ff00', '[0.5, 2]'),
                (2, '{}', 'plain', NULL, 'cut {', CAST('Zoë' AS BLOB), NULL);
            CREATE VIEW one AS SELECT n FROM "a""b" LIMIT 1;
        """)
        source, (first, second) = read(connection)
        assert read((connection, "one"))[0].counted == 1
    assert list(first.fields.values()) == [9007199254740993, "[1]", "[1]", ["x"], "y", "\udcff\0"]
    assert list(second.fields.values()) == [2, "{}", "plain", None, "cut {", "Zoë"]
    assert (list(first.vector), second.vector, source.layout.id) == ([0.5, 2], None, None)


def test_an_error_while_reading_quotes_no_memory(tmp_path):
    with sqlite_table(tmp_path / "db", memories(1)) as connection:
        connection.executescript("UPDATE memories SET text = 'secret' || CAST(x'ff' AS TEXT)")
    with pytest.raises(InputError, match=r"cannot read .*: OperationalError") as raised:
        read(str(tmp_path / "db"))
    assert "secret" not in str(raised.value)


@IN_POSTGRES
def test_a_postgres_table_is_read_whole_and_is_the_same_however_it_is_reached(postgres_url):
    postgres_table(postgres_url, memories(PAST_A_PAGE))
    with psycopg.connect(postgres_url, row_factory=dict_row) as connection:
        ways = [connection, postgres_url, f"{postgres_url.replace('127.0.0.1', 'localhost')}#public.memories"]
        sources = [assert_is_the_table(way) for way in ways]
        assert connection.info.transaction_status.name == "IDLE"
        assert not any(connection.info.password in source.name for source in sources)
        assert connection.execute("SELECT count(DISTINCT xmin::text) FROM memories").fetchone() == {
            "count": 1
        }
    assert len({source.identities for source in sources}) == 1


@IN_POSTGRES
def test_a_table_off_the_search_path_is_listed_and_can_be_chosen(postgres_url):
    run(postgres_url, "CREATE SCHEMA old")
    postgres_table(postgres_url, memories(2), name="old.memories")
    postgres_table(postgres_url, memories(1))
    with pytest.raises(InputError, match=r"several tables: memories, old\.memories\."):
        read(postgres_url)
    with pytest.raises(InputError, match=r"no table memoris; it has memories, old\.memories"):
        read(f"{postgres_url}#memoris")
    old, new = read(f"{postgres_url}#old.memories")[0], read(f"{postgres_url}#memories")[0]
    assert (old.counted, new.counted) == (2, 1)
    assert not old.identities & new.identities


@IN_POSTGRES
def test_postgres_columns_keep_their_values(postgres_url):
    run(
        postgres_url,
        """CREATE TABLE t AS SELECT 9007199254740993 AS n, '"[1]"'::jsonb AS doc, '{"a": 1}' AS extra,
        'Zoë'::bytea AS raw, '[1, 2]'::halfvec AS meaning, ARRAY[3]::real[] AS title_embedding""",
    )
    source, [row] = read(postgres_url)
    assert row.fields == {"n": 9007199254740993, "doc": "[1]", "extra": {"a": 1}, "raw": "Zoë"}
    assert (list(row.vector), source.layout.id) == (pytest.approx([1, 2, 5**0.5]), None)


@IN_POSTGRES
def test_symfonics_tables_are_left_to_their_own_reader(postgres_url):
    postgres_table(postgres_url, memories(1), name="memory_vectors")
    assert source_at(postgres_url) is None
    assert read(f"{postgres_url}#memory_vectors")[0].counted == 1


@IN_POSTGRES
def test_row_level_security_is_an_error_and_no_short_read(postgres_url):
    postgres_table(postgres_url, memories(3))
    run(
        postgres_url,
        """CREATE ROLE sees_ann; GRANT SELECT ON memories TO sees_ann;
        ALTER TABLE memories ENABLE ROW LEVEL SECURITY;
        CREATE POLICY p ON memories USING (user_id = 'ann')""",
    )
    with pytest.raises(InputError, match="row-level security"):
        read(f"{postgres_url}?options=-crole%3Dsees_ann")


@IN_POSTGRES
def test_a_write_to_the_table_is_reported_and_one_to_another_is_not(postgres_url):
    postgres_table(postgres_url, memories(3))
    with opened(postgres_url) as source:
        rows = source.rows()
        next(rows)
        run(postgres_url, "CREATE TABLE other ()")
        assert len(list(rows)) == 2
        rows = source.rows()
        next(rows)
        run(postgres_url, "UPDATE memories SET user_id = 'eve'")
        with pytest.raises(InputError, match="changed while it was read"):
            list(rows)


@IN_POSTGRES
@pytest.mark.parametrize("password", ["hunter2", "hun#ter2"])
def test_a_wrong_password_is_not_shown(password, postgres_url):
    with pytest.raises(InputError) as raised:
        source_at(f"postgresql://postgres:{password}@{postgres_url.partition('@')[2]}")
    assert "ter2" not in str(raised.value)


@IN_POSTGRES
def test_postgres_cells_are_those_of_row_to_json(postgres_url):
    run(
        postgres_url,
        """CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN short AS text;
        CREATE TABLE t AS SELECT true AS "a%s", 1::int2 AS b, E'a"\\n'::varchar AS c, 'a'::char(2) AS d,
            gen_random_uuid() AS e, now() AS f, 'infinity'::date AS g, 1.10 AS h, 'NaN'::float8 AS i,
            0.1::real AS j, ARRAY['a', NULL] AS k, 'glad'::mood AS l, 'a'::short AS m, '1 day'::interval AS n,
            '{"a": 1e2, "a": 18446744073709551617}'::json AS o, 'null'::jsonb AS p, '[0.1, 2]'::vector AS q;
        INSERT INTO t (q) VALUES (NULL), ('[3]')""",
    )
    with psycopg.connect(postgres_url) as connection:
        expected = [row for (row,) in connection.execute("SELECT row_to_json(t.*) FROM t")]
    expected[0]["j"] = float(np.float32(0.1))  # except that a `real` is the very number that it holds
    vectors = [(text := row.pop("q")) and np.float32(json.loads(text)).tolist() for row in expected]
    rows = read(postgres_url)[1]
    assert [row.fields for row in rows] == expected
    assert [None if row.vector is None else row.vector.tolist() for row in rows] == vectors


def test_mem0s_row_that_a_table_holds_twice_is_listed_twice():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (id, vector, payload)")
        connection.executemany("INSERT INTO t VALUES ('a', NULL, ?)", [['{"data": "tea", "hash": "1"}']] * 2)
        assert [row.fields["memory"] for row in read(connection)[1]] == ["tea", "tea"]


@pytest.mark.parametrize("number", ["f8", "f4", "i1"])
def test_blobs_of_any_type_of_number_show_a_swap(number):
    def table(shift):
        connection = sqlite3.connect(":memory:")
        connection.execute("CREATE TABLE t (id PRIMARY KEY, text, user_id, embedding)")
        for at in range(6):
            vector = (np.random.default_rng(at + shift).normal(size=1536) * 30).astype(number)
            connection.execute("INSERT INTO t VALUES (?, ?, 'ann', ?)", (at, f"fact {at}", vector.tobytes()))
        connection.commit()
        return closing(connection)

    with table(0) as old, table(0) as same, table(1) as swapped:
        assert (parity(old, same).verdict, parity(old, swapped).verdict) == ("passed", "failed")
        assert number == "i1" or len(read(old)[1][0].vector) == 1536


def test_a_boolean_column_of_sqlite_gives_true_and_false():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE t (a BOOLEAN, b); INSERT INTO t VALUES (1, 1), (0, 0), (2, 2)")
        source, rows = read(connection)
    assert json.dumps([list(row.fields.values()) for row in rows]) == "[[true, 1], [false, 0], [2, 2]]"
    assert not source.layout.has_booleans


@pytest.mark.parametrize(("columns", "hint"), [("document, embedding", "b_embedding"), ("x", "NAME")])
def test_the_hint_names_only_a_table_that_seems_to_hold_memories(columns, hint):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(f"CREATE TABLE a_collection (name); CREATE TABLE b_embedding ({columns})")
        with pytest.raises(InputError, match=f'client, "{hint}"'):
            read(connection)


@IN_POSTGRES
def test_counters_are_no_embedding(postgres_url):
    run(postgres_url, "CREATE TABLE t AS SELECT ARRAY[1, 2] AS version_vector, ARRAY[0.5, 2] AS title_vector")
    [row] = read(postgres_url)[1]
    assert (row.fields, list(row.vector)) == ({"version_vector": [1, 2]}, [0.5, 2])


@IN_POSTGRES
def test_the_role_that_the_application_set_is_carried_over(postgres_url):
    run(postgres_url, "CREATE VIEW who AS SELECT current_user::text AS name; GRANT SELECT ON who TO PUBLIC")
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("SET ROLE pg_monitor")
        assert read((connection, "who"))[1][0].fields == {"name": "pg_monitor"}


@IN_POSTGRES
def test_no_connection_is_closed_in_a_transaction(postgres_url, monkeypatch):
    postgres_table(postgres_url, memories(3))
    states, close = set(), psycopg.Connection.close
    monkeypatch.setattr(
        psycopg.Connection, "close", lambda own: (states.add(own.info.transaction_status.name), close(own))
    )
    read(postgres_url)
    assert states == {"IDLE"}
