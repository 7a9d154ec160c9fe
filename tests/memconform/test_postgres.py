import psycopg
import pytest

from memconform.base.errors import InputError
from memconform.postgres import PAGE_ROWS, read_postgres
from tests.support.relay import breaking_relay, password_of, refusing_port, with_port

pytestmark = pytest.mark.needs("postgres")

MANY_ROWS = f"SELECT n FROM generate_series(1, {3 * PAGE_ROWS}) n"


@pytest.fixture
def owner(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE notes AS SELECT 1 AS n")
        yield connection


def error_of(url, query, timeout=30):
    with pytest.raises(InputError) as failure, read_postgres(url, timeout) as database:
        list(database.rows(query))
    assert password_of(url) not in str(failure.value)
    return str(failure.value)


def test_every_row_comes_once_across_pages(postgres_server_url):
    with read_postgres(postgres_server_url) as database:
        assert [row["n"] for row in database.rows(MANY_ROWS)] == list(range(1, 3 * PAGE_ROWS + 1))


def test_all_queries_see_one_moment(postgres_url, owner):
    with read_postgres(postgres_url) as database:
        owner.execute("INSERT INTO notes VALUES (2)")
        assert list(database.rows("SELECT n FROM notes")) == [{"n": 1}]


def test_the_server_itself_refuses_a_write(postgres_url, owner):
    owner.execute("CREATE SEQUENCE counter")
    assert "read-only transaction" in error_of(postgres_url, "SELECT nextval('counter')")


def test_a_table_name_is_text(postgres_url, owner):
    with read_postgres(postgres_url) as database:
        assert database.has_table("notes")
        assert not any(map(database.has_table, ["NOTES", "note_", "public.notes", "notes'; --"]))


def test_rows_hidden_by_a_policy_are_an_error_and_not_an_empty_table(postgres_url, owner):
    owner.execute("ALTER TABLE notes ENABLE ROW LEVEL SECURITY")
    as_reader = f"{postgres_url}?options=-crole%3Dpg_read_all_data"
    assert "row-level security" in error_of(as_reader, "SELECT n FROM notes")


def test_a_locked_table_times_out(postgres_url, owner):
    with owner.transaction():
        owner.execute("LOCK TABLE notes")
        assert "timeout" in error_of(postgres_url, "SELECT n FROM notes", timeout=0.3)


@pytest.mark.parametrize(
    ("fault", "cause"), [("drop", "closed the connection"), ("freeze", "no answer in 1 s")]
)
def test_a_server_that_breaks_halfway_is_an_error(postgres_server_url, fault, cause):
    with breaking_relay(postgres_server_url, after_bytes=45_000, fault=fault) as url:
        assert cause in error_of(url, MANY_ROWS, timeout=1 if fault == "freeze" else 30)


def test_a_server_that_is_down_or_refuses_us_is_named(postgres_server_url):
    with refusing_port() as port:
        down = error_of(with_port(postgres_server_url, port), MANY_ROWS)
    assert f"cannot connect to Postgres at 127.0.0.1:{port}/postgres" in down
    wrong = postgres_server_url.replace(password_of(postgres_server_url), "wrong-secret")
    assert "password authentication failed" in error_of(wrong, MANY_ROWS)


@pytest.mark.parametrize(
    "shape",
    [
        "(n int, r text, PRIMARY KEY (r, n))",
        "(n int, r text, PRIMARY KEY (n) INCLUDE (r))",
        "(n int, r text)",
        '(n int PRIMARY KEY, r text); CREATE TABLE heir () INHERITS ("a%b")',
    ],
)
def test_a_whole_table_is_read_once_with_or_without_a_key(postgres_url, owner, shape):
    count = 2 * PAGE_ROWS + 1
    owner.execute(f'CREATE TABLE "a%b" {shape}')
    owner.execute(f"""INSERT INTO "a%b" SELECT n, 'it''s %s' || n % 3 FROM generate_series(1, {count}) n""")
    expected = [{"n": n, "r": f"it's %s{n % 3}"} for n in range(1, count + 1)]
    if "heir" in shape:
        owner.execute('INSERT INTO heir TABLE "a%b"')
        expected = [row for row in expected for _ in range(2)]
    with read_postgres(postgres_url) as database:
        rows = database.table_rows("a%b")
        first = next(rows)
        owner.execute('DELETE FROM "a%b"')
        assert sorted([first, *rows], key=lambda row: row["n"]) == expected


def test_a_listing_is_held_to_the_count(postgres_url, owner):
    # Each reading of this view gives one row more.
    owner.execute(
        "CREATE VIEW growing AS SELECT generate_series(1, length(set_config("
        "'my.marks', concat(current_setting('my.marks', true), 'x'), true))) AS n"
    )
    with read_postgres(postgres_url) as database, pytest.raises(InputError, match="counts 2 rows, but 1"):
        list(database.table_rows("growing"))


def test_a_table_has_one_identity_through_any_url(postgres_url, owner):
    owner.execute("CREATE SCHEMA other; CREATE TABLE other.notes ()")
    elsewhere = f"{postgres_url}?options=-csearch_path%3Dother%20-crole%3Dpg_read_all_data%20-cTimeZone%3DCET"
    with read_postgres(postgres_url) as first, read_postgres(elsewhere) as second:
        assert first.table_identity("notes") == second.table_identity("notes", schema="public")
        assert first.table_identity("notes") != second.table_identity("notes")
        assert first.other_schemas_with("notes") == ["other"]
