import enum
import sys
from contextlib import contextmanager
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import numpy as np
import pytest

from memconform.base.errors import InputError
from memconform.stores.source import Match, Query
from tests.memconform.connectors.reading import identities, opened, parity, read
from tests.support.commands import REPOSITORY
from tests.support.real_stores import langgraph_store, memories

RECORD = {"record_id": "r1", "text": "likes tea", "scope": [["user", "ann"]]}


def connector(*rows, **more):
    return SimpleNamespace(rows=lambda: rows, **more)


class Generator:
    def rows(self):
        yield RECORD

    def search(self, scope, cue, limit):
        yield RECORD | {"text": [scope, cue, limit], "score": 0.5}


class Coroutine:
    async def rows(self):
        return [RECORD]

    async def search(self, *arguments):
        return Generator().search(*arguments)


class AsyncGenerator:
    async def rows(self):
        yield RECORD

    async def search(self, *arguments):
        yield next(Generator().search(*arguments))


@pytest.mark.parametrize("kind", [Generator, Coroutine, AsyncGenerator])
def test_contract_records_are_listed_and_searched(kind):
    with opened(kind()) as source:
        assert [row.fields for row in source.rows()] == [RECORD]
        found = source.search(Query((("user", "ann"),), {}), "tea", 3)
    assert found == [Match(RECORD | {"text": [[["user", "ann"]], "tea", 3]}, 0.5)]
    layout = source.layout
    assert (layout.id, layout.text, layout.scope, layout.visibility) == (
        "record_id",
        "text",
        "scope",
        "ancestors",
    )
    assert (source.searches_by, layout.has_vectors) == ("text", False)


def test_a_scope_that_is_a_dict_is_put_in_the_order_of_the_kinds_and_search_gets_a_dict():
    row = {"text": "a", "scope": {"run": None, "agent": 7, "user": "ann"}}
    traits = {"visibility": "tags", "kinds": ["user", "agent", "run"], "threads": True}
    store = connector(row, traits=traits, search=lambda scope, cue, limit: [{"asked": scope}])
    with opened(store) as source:
        assert [each.fields["scope"] for each in source.rows()] == [[["user", "ann"], ["agent", "7"]]]
        assert source.search(Query((("user", "ann"),), {}), "a", 1) == [Match({"asked": {"user": "ann"}})]
    assert source.layout.visibility == "tags"


def test_any_fields_leave_the_owner_to_be_learned_and_search_gets_them_back():
    row = {"id": 1, "body": "a", "owner": "ann", "embedding": np.float32([1, 2])}
    store = connector(row, {"id": 2, "embedding": None}, search=lambda scope, cue, limit: [scope])
    with opened(store) as source:
        first, second = source.rows()
        assert source.search(Query((("user", "ann"),), {"owner": "ann"}), "a", 1) == [Match({"owner": "ann"})]
    assert (first.fields, list(first.vector), second.vector) == (
        {"id": 1, "body": "a", "owner": "ann"},
        [1, 2],
        None,
    )
    assert "embedding" in row
    layout = source.layout
    assert (layout.id, layout.text, layout.levels, layout.visibility) == ("id", None, None, "tags")
    assert layout.can_filter
    assert layout.has_vectors


@pytest.mark.parametrize(
    ("kinds", "levels", "visibility"), [([], (), "exact"), (["user", "run"], ("user_id=user",), "tags")]
)
def test_kinds_name_the_owners_fields(kinds, levels, visibility):
    layout = read(connector({"text": "a", "user_id": "ann"}, traits={"kinds": kinds}))[0].layout
    assert (layout.levels, layout.visibility) == (levels, visibility)


@pytest.mark.parametrize(
    ("value", "spelled"),
    [
        (datetime(2024, 5, 1, 12, tzinfo=UTC), "2024-05-01T12:00:00+00:00"),
        (date(2024, 5, 1), "2024-05-01"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        ("Zoë".encode(), "Zoë"),
        (b"\xff", "\udcff"),
        (Decimal("0.10"), 0.1),
        (Decimal("9007199254740993"), 9007199254740993),
        (Decimal("0.12345678901234567890123"), "0.12345678901234567890123"),
        (float("nan"), "NaN"),
        (np.int64(3), 3),
        (enum.Enum("Layer", {"FACT": "fact"}).FACT, "fact"),
        ({1: ({"b", "a"},)}, {"1": [["a", "b"]]}),
        ("\ud800", "\ud800"),
    ],
)
def test_values_become_json(value, spelled):
    [row] = read(connector({"field": value}))[1]
    assert row.fields == {"field": spelled}
    assert type(row.fields["field"]) is type(spelled)


@pytest.mark.parametrize(
    ("store", "message"),
    [
        (connector(("r1", "a")), "gave a tuple; a row is a dict"),
        (SimpleNamespace(rows=lambda: {"results": []}), "gave a dict, not a list of rows"),
        (SimpleNamespace(rows=lambda: None), "not a list of rows"),
        (SimpleNamespace(rows=lambda: sys.exit(0)), "SystemExit"),
        (
            SimpleNamespace(rows=lambda: {}["secret"]),
            r"failed: KeyError in <lambda> \(test_custom\.py, line \d+\)$",
        ),
        (connector({"field": object()}), "holds a object"),
        (connector(traits={"visibilty": "tags"}), "did you mean visibility"),
        (connector(traits={"visibility": "prefix"}), "one of ancestors, descendants, tags, exact"),
        (connector(traits={"kinds": "user"}), "must be a list"),
    ],
)
def test_a_mistake_is_named(store, message):
    with pytest.raises(InputError, match=message):
        read(store)


def test_a_failure_of_the_applications_clean_up_is_an_input_error():
    @contextmanager
    def application():
        yield connector(RECORD)
        raise OSError("secret")

    with pytest.raises(InputError, match=r"cannot close app\.py:store: OSError in application"):
        read(application())


def test_an_object_is_its_own_store():
    first, second = connector(), connector()
    assert identities(first) == identities(first) != identities(second)


def test_the_manuals_connector_works():
    page = (REPOSITORY / "docs/reference/connectors.md").read_text(encoding="utf-8")
    note = SimpleNamespace(id=1, body="likes tea", owner="ann")
    app = SimpleNamespace(all_notes=lambda: [note], search=lambda user, cue, limit: [note] * (user == "ann"))
    exec(
        page.partition("## Your own connector")[2].partition("```python")[2].partition("```")[0],
        names := {"app": app},
    )
    with opened(names["Notes"]()) as source:
        [row] = source.rows()
        assert source.search(Query((("user", "ann"),), {}), "tea", 1) == [Match(row.fields)]
    assert (row.fields["scope"], source.layout.visibility) == ([["user", "ann"]], "exact")


def test_langgraphs_items_are_read_as_such_and_search_gets_the_namespace():
    with (
        langgraph_store("memory", rows=memories(12)) as old,
        langgraph_store("memory", rows=memories(12)) as new,
    ):
        asked = []

        def search(scope, cue, limit):
            asked.append(scope)
            return new.search(scope["namespace"], query=cue, limit=limit)

        assert parity(
            old,
            SimpleNamespace(rows=lambda: new.search((), limit=99), search=search),
            ignore=("created_at", "updated_at", "vector"),
        ).passed
    assert {"namespace": ("memories", "ann")} in asked
