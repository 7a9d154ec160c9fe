from datetime import UTC, datetime

import pytest
from langgraph.store.base import BaseStore, ListNamespacesOp, SearchOp

from memconform_suite.embedding import embed
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_passes,
    fields_of,
    first_cause,
    parity,
    question,
    read,
)
from tests.support.real_stores import langgraph_store, memories

ROWS = memories(18)


class Forwarding(BaseStore):
    """Shows nothing of a real store but its calls. `change` makes each one faulty."""

    def __init__(self, store, change=lambda op: op):
        self._store, self._change = store, change

    def batch(self, ops):
        return self._store.batch([self._change(op) for op in ops])

    async def abatch(self, ops):
        return Forwarding.batch(self, ops)


class OnlyAsync(Forwarding):
    def batch(self, ops):
        raise NotImplementedError


def in_memory(rows=ROWS, **options):
    with langgraph_store("memory", rows=rows, **options) as store:
        for item in store.search((), limit=len(rows)):  # a right copy keeps the times
            held = store.get(item.namespace, item.key)
            held.created_at = held.updated_at = datetime(2024, 5, 1, tzinfo=UTC)
        return store


def searches(**changes):
    """A change of each search, whose values are functions of it."""

    def change(op):
        is_search = isinstance(op, SearchOp)
        return op._replace(**{name: value(op) for name, value in changes.items()}) if is_search else op

    return change


@pytest.mark.parametrize("kind", [Forwarding, OnlyAsync])
@pytest.mark.parametrize("embedder", [embed, None])
def test_a_right_copy_passes_and_is_searched_if_it_has_an_index(kind, embedder):
    old, new = in_memory(embedder=embedder), kind(in_memory(embedder=embedder))
    assert read(new)[0].searches_by == ("text" if embedder else None)
    assert_passes(old, new)
    assert_passes(new, old)


@pytest.mark.parametrize("most", [7, 10**9])
def test_all_pages_are_read_also_if_the_store_cuts_each_short(most):
    rows = memories(PAST_A_PAGE if most > 7 else 50)

    def capped(op):
        return op._replace(limit=min(op.limit, most if isinstance(op, SearchOp) else 2))

    source, listed = read(Forwarding(in_memory(rows, embedder=None), capped))
    assert sorted(row.fields["key"] for row in listed) == [row["id"] for row in rows]
    assert list(source.companions) == []


@pytest.mark.parametrize("users", [("ann",), ("ann", "bob")])
def test_a_listing_that_is_cut_short_on_both_sides_is_a_question(users):
    rows = [{name: row[name] for name in ("id", "text", "user_id")} for row in memories(30, users)]
    cut = searches(limit=lambda op: min(op.limit, 12), offset=lambda op: 0)
    old, new = (Forwarding(in_memory(each, embedder=None), cut) for each in (rows, rows[:-1]))
    assert "langgraph:unlisted" in question(old, new).flags
    assert parity(old, new, ignore=("langgraph:unlisted",)).verdict == "passed"


def test_a_store_that_lists_no_namespaces_is_a_question():
    def refuse(op):
        if isinstance(op, ListNamespacesOp):
            raise NotImplementedError
        return op

    new = Forwarding(in_memory(embedder=None), refuse)
    assert "does not list its namespaces" in question(in_memory(embedder=None), new).question


def test_a_search_that_ignores_the_namespace_leaks():
    leaking = searches(namespace_prefix=lambda op: () if op.query else op.namespace_prefix)
    assert "outside its scope" in first_cause(in_memory(), Forwarding(in_memory(), leaking))
    assert "moved to another owner" in first_cause(
        in_memory(), Forwarding(in_memory([ROWS[0] | {"user_id": "bob"}, *ROWS[1:]]))
    )


@pytest.mark.needs("postgres")
def test_reading_and_searching_refresh_no_expiry(postgres_url):
    rows = [row | {"ttl": 60} for row in ROWS]
    with langgraph_store("postgres", postgres_url, rows) as store:
        store.ttl_config = {"refresh_on_read": True}
        before = fields_of(store)
        assert_passes(Forwarding(store), Forwarding(store))
        assert fields_of(store) == before
        store.search(())
        assert fields_of(store) != before
