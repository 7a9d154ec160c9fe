"""ADK's session services, written by its own classes."""

import itertools
from contextlib import ExitStack
from datetime import date

import pytest
from google.adk.events import Event, EventActions
from google.adk.sessions import BufferedSessionService, DatabaseSessionService, InMemorySessionService
from google.adk.sessions.migration.migration_runner import upgrade
from google.adk.sessions.schemas import v0
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai.types import Content, Part
from sqlalchemy import create_engine

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from tests.memconform.connectors.reading import (
    assert_passes,
    execute,
    fields_of,
    files_of,
    first_cause,
    identities,
    parity,
    read,
)
from tests.support.rows import run, saved

STATE = {"app:motto": "be kind", "user:city": {"name": "Porto", "zip": None}, "due": date(2026, 3, 1)}


def events(name, step=0.25):
    """Their ids are out of order, as random ones are."""
    parts = [
        ("user", Part(text=f"{name} asks in the café")),
        ("model", Part.from_function_call(name="look_up", args={"who": name})),
        ("user", Part.from_function_response(name="look_up", response={"found": None})),
        ("model", Part.from_bytes(data=b"\xff\xfe", mime_type="image/png")),
        ("model", Part(text="noted")),
    ]
    return [
        Event(
            id=f"{name}-{at * 2 % 5}",
            invocation_id="first",
            author="helper" if at else "user",
            timestamp=1772355600.1234567 + at * step,
            content=Content(role=role, parts=[part]),
            actions=EventActions(state_delta={"step": at, "draft": None, "temp:scratch": 1}),
        )
        for at, (role, part) in enumerate(parts)
    ]


def sessions(step=0.25):
    owners = [("shop", "ann", "s1"), ("shop", "ann", "s2"), ("shop", "Bob", "s1"), ("help", "ann", "s3")]
    found = [(owner, STATE | {"user:name": owner[1]}, events("-".join(owner), step)) for owner in owners]
    return [*found, (("help", "cy", "new"), {}, [])]


def fill(service, given=None):
    for (app, user, id), state, its in given or sessions():
        session = awaited(
            service.create_session(app_name=app, user_id=user, session_id=id, state=dict(state))
        )
        for event in its:
            awaited(service.append_event(session, event))
    return service


@pytest.fixture
def on_database():
    with ExitStack() as closing:

        def service(url):
            url = (
                url.replace("postgresql:", "postgresql+asyncpg:")
                if ":" in url
                else f"sqlite+aiosqlite:///{url}"
            )
            made = DatabaseSessionService(url)
            closing.callback(lambda: awaited(made.close()))
            return made

        yield service


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("adk") / "old.db")
    fill(SqliteSessionService(path))
    return path


def served(store):
    rows = [row | {"last_update_time": None} for row in fields_of(store)]
    return sorted(rows, key=lambda row: [row.get(name, "") for name in ("app_name", "user_id", "session_id")])


@pytest.mark.parametrize("has_an_empty_session", [False, True])
def test_an_own_table_of_events_needs_a_row_only_for_an_empty_session(tmp_path, has_an_empty_session):
    given = [(owner, {}, its) for owner, _, its in sessions() if its or has_an_empty_session]
    for event in (event for *_, its in given for event in its):
        event.actions = EventActions()
    fill(SqliteSessionService(adk := str(tmp_path / "adk.db")), given)
    rows = [
        dict(zip(("app_name", "user_id", "session_id"), owner, strict=True))
        | {"seq": at, "payload": event.model_dump(mode="json", exclude_none=True)}
        for owner, _, its in given
        for at, event in enumerate(its)
    ]
    own = saved(tmp_path / "own.jsonl", rows)
    for before, after in (adk, own), (own, adk):
        ran = run("parity", before, "--after", after)
        assert ran.code == has_an_empty_session, ran.out


def test_a_right_copy_passes_between_all_services(old, postgres_url, tmp_path, on_database):
    in_memory, on_postgres = fill(InMemorySessionService()), fill(on_database(postgres_url))
    on_file, in_sqlites_memory = fill(on_database(f"{tmp_path}/db")), fill(SqliteSessionService(":memory:"))
    for store in (
        old,
        SqliteSessionService(old),
        on_postgres,
        postgres_url,
        on_file,
        f"{tmp_path}/db",
        in_sqlites_memory,
    ):
        assert served(store) == served(in_memory)
    awaited(in_sqlites_memory.close())
    assert identities(on_postgres) == identities(postgres_url)
    assert_passes(old, postgres_url)
    assert_passes(on_postgres, in_memory)


def test_each_kind_of_state_belongs_to_whoever_shares_it(old):
    rows = [row for row in fields_of(old) if row.get("kind") == "state key" and row["app_name"] == "help"]
    assert [(row.get("user_id"), row.get("session_id"), row["id"]) for row in rows] == [
        (None, None, "motto"),
        *(("ann", None, key) for key in ("city", "name")),
        *(("ann", "s3", key) for key in ("draft", "due", "step")),
    ]


def test_any_other_service_is_read_app_by_app(old):
    service = BufferedSessionService(SqliteSessionService(old))
    assert served((service, "shop")) == [row for row in served(old) if row["app_name"] == "shop"]
    with pytest.raises(InputError, match="cannot list its apps"):
        read(service)


def test_equal_times_are_served_in_each_services_own_order(tmp_path, on_database, postgres_url):
    services = {
        f"{tmp_path}/sqlite": SqliteSessionService(f"{tmp_path}/sqlite"),
        f"{tmp_path}/database": on_database(f"{tmp_path}/database"),
        postgres_url: on_database(postgres_url),
    }
    for place, service in services.items():
        fill(service, sessions(step=0)[:1])
        resumed = awaited(service.get_session(app_name="shop", user_id="ann", session_id="s1")).events
        assert [row["id"] for row in fields_of(place) if "event" in row] == [event.id for event in resumed]
    assert "equal times changed places" in first_cause(f"{tmp_path}/sqlite", postgres_url)


def test_a_service_that_strips_an_id_has_renamed_the_session(tmp_path, on_database):
    given = [(("shop", "ann", " s1 "), {}, events("ann"))]
    before = fill(on_database(f"{tmp_path}/db"), given)
    assert "session" in first_cause(before, fill(InMemorySessionService(), given))


def with_keys(old, new):
    return lambda owner, state, its: (owner, {new if key == old else key: state[key] for key in state}, its)


def with_events(change):
    return lambda owner, state, its: (owner, state, change(its))


def each_with(**changes):
    return with_events(lambda its: [event.model_copy(update=changes) for event in its])


FAULTS = {
    "a user's key in the app": (with_keys("user:name", "app:name"), "moved up"),
    "a session's key in the user": (with_keys("due", "user:due"), "moved up"),
    "a user's key in the session": (with_keys("user:city", "city"), "moved down"),
    "no app state": (with_keys("app:motto", "temp:motto"), "the state key is gone"),
    "no empty session": (lambda owner, state, its: its and (owner, state, its), "the session is gone"),
    "one user": (
        lambda owner, *rest: ((owner[0], "ann", owner[2] + owner[1] * (owner[1] == "Bob")), *rest),
        "ann",
    ),
    "a stale value": (
        lambda owner, state, its: (owner, state and state | {"due": 1}, its),
        "the value of the state key differs",
    ),
    "new ids": (
        with_events(lambda its: [event.model_copy(update={"id": event.id + "x"}) for event in its]),
        "the message has a new id",
    ),
    "a limit": (with_events(lambda its: its[-2:]), "only the last 2"),
    "reversed": (with_events(lambda its: its[::-1]), "reversed"),
    "new times": (each_with(timestamp=1772442000.0), "`event.timestamp`"),
    "no author": (each_with(author=""), "`event.author` is empty"),
}


@pytest.mark.parametrize(("change", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_fails_with_its_cause(change, cause, old):
    changed = list(filter(None, itertools.starmap(change, sessions())))
    assert cause in first_cause(old, fill(InMemorySessionService(), changed))


def test_an_empty_session_too_many_is_no_leak(old):
    after = fill(InMemorySessionService(), [*sessions(), (("shop", "dan", "new"), {}, [])])
    assert [difference.kind for difference in parity(old, after).differences] == ["extra"]


def test_the_first_schema_is_pickled_and_so_needs_the_service(tmp_path, on_database):
    engine = create_engine(f"sqlite:///{tmp_path}/v0")
    v0.Base.metadata.create_all(engine)
    engine.dispose()
    fill(on_database(f"{tmp_path}/v0"))
    upgrade(f"sqlite:///{tmp_path}/v0", f"sqlite:///{tmp_path}/v1")
    execute(tmp_path / "v0", *(f"DROP INDEX {index.name}" for index in v0.StorageEvent.__table__.indexes))
    files = files_of(tmp_path)
    with pytest.raises(InputError, match=r"pickled events.*DatabaseSessionService"):
        read(f"{tmp_path}/v0")
    assert_passes(on_database(f"{tmp_path}/v0"), f"{tmp_path}/v1")
    assert files_of(tmp_path) == files


def test_reading_creates_no_file_and_no_table(tmp_path, postgres_url, on_database):
    execute(tmp_path / "other", "CREATE TABLE notes (text)")
    services = [
        kind(f"{tmp_path}/{name}")
        for kind in (SqliteSessionService, on_database)
        for name in ("other", "none")
    ]
    files = files_of(tmp_path)
    for service in *services, on_database(postgres_url):
        with pytest.raises(InputError, match=r"no SQLite database|lacks ADK's tables"):
            read(service)
    assert files_of(tmp_path) == files
    with pytest.raises(InputError, match="has no table"):
        read(postgres_url)


def test_an_event_that_adk_cannot_load_is_an_error(tmp_path):
    fill(SqliteSessionService(f"{tmp_path}/db"), sessions()[:1])
    execute(tmp_path / "db", "UPDATE events SET event_data = substr(event_data, 1, 40)")
    with pytest.raises(InputError, match="no JSON object"):
        read(f"{tmp_path}/db")


def test_shared_state_that_a_copy_left_in_each_session_fails():
    before, after = fill(InMemorySessionService()), InMemorySessionService()
    for (app, user, id), _, _ in sessions():
        resumed = awaited(before.get_session(app_name=app, user_id=user, session_id=id))
        after.sessions.setdefault(app, {}).setdefault(user, {})[id] = resumed
    assert parity(before, after).verdict == parity((before, "shop"), (after, "shop")).verdict == "failed"


def test_one_app_in_memory_has_the_state_of_a_user_without_sessions():
    before, after = fill(InMemorySessionService()), fill(InMemorySessionService())
    assert_passes((before, "shop"), (after, "shop"))
    before.user_state["shop"]["dan"] = {"city": "Faro"}
    assert parity((before, "shop"), (after, "shop")).verdict == "failed"
