"""Each model of visibility is held to what a real store's search serves."""

import asyncio
import itertools

import pytest

from memconform_suite.embedding import embed
from memconform_suite.store_model.visibility import sees
from tests.memconform.connectors.reading import opened, place_for, search
from tests.support import real_stores

TEXT = "the same words for everybody"
LEVELS = {"user_id": ("ann", "anna", "Ann"), "agent_id": ("coach", "ann"), "run_id": ("r1",)}
TAGGED = [
    scope
    for ids in itertools.product(*((None, *ids) for ids in LEVELS.values()))
    if (scope := tuple((kind, id) for kind, id in zip(LEVELS, ids, strict=True) if id))
]
NESTED = [scope for scope in TAGGED if [kind for kind, _ in scope] == list(LEVELS)[: len(scope)]]
USERS = [scope for scope in NESTED if len(scope) == 1]


def rows_at(scopes):
    return [
        {"id": number, "text": TEXT, "number": number, **dict(scope)} for number, scope in enumerate(scopes)
    ]


def assert_follows(model, scopes, served):
    for query in scopes:
        assert sorted(served(query)) == [n for n, scope in enumerate(scopes) if sees(model, query, scope)]


def backends(*names):
    needs = {"postgres": ["postgres"], "pgvector": ["postgres"], "sqlite": ["sqlite-extensions"]}
    return [pytest.param(name, marks=pytest.mark.needs(*needs.get(name, []))) for name in names]


@pytest.mark.parametrize("backend", backends(*real_stores.MEM0_BACKENDS))
def test_mem0_serves_tags(backend, request):
    rows = rows_at(TAGGED)
    with (
        real_stores.mem0_memory(backend, place_for(backend, request), rows) as memory,
        opened(memory) as source,
    ):
        assert_follows(
            source.layout.visibility,
            TAGGED,
            lambda scope: [
                each["metadata"]["number"] for each in search(source, TEXT, dict(scope), limit=99)
            ],
        )


@pytest.mark.parametrize("backend", backends(*real_stores.LANGGRAPH_BACKENDS))
def test_langgraph_serves_descendants(backend, request):
    rows = [row | {"id": str(row["id"])} for row in rows_at(NESTED)]
    with (
        real_stores.langgraph_store(backend, place_for(backend, request), rows) as store,
        opened(store) as source,
    ):

        def served(scope):
            found = search(source, TEXT, namespace=real_stores.namespace_of(dict(scope)), limit=99)
            return [each["value"]["number"] for each in found]

        assert_follows(source.layout.visibility, NESTED, served)


@pytest.mark.parametrize(("model", "scopes"), [("tags", TAGGED), ("exact", USERS)])
@pytest.mark.parametrize("library", ["chroma", "qdrant", "lancedb"])
def test_a_filter_serves_tags_and_a_filter_on_one_id_is_exact(library, model, scopes, tmp_path):
    rows = rows_at(scopes)
    if library == "lancedb":
        real_stores.lance_table(tmp_path, rows)
    elif library == "qdrant":
        with real_stores.qdrant_client(tmp_path, rows):
            pass
    else:
        with real_stores.chroma_client(tmp_path, [row | {"id": str(row["id"])} for row in rows]):
            pass
    prefix = {"chroma": "metadata.", "qdrant": "payload.", "lancedb": ""}[library]
    with opened(str(tmp_path)) as source:

        def served(scope):
            found = search(source, TEXT, {prefix + kind: id for kind, id in scope}, limit=99)
            return [int(each["id"]) for each in found]

        assert_follows(model, scopes, served)


def test_symfonic_serves_ancestors():
    from symfonic.core.scope import ScopeLevel, TenantScope
    from symfonic.memory.backends.in_memory import InMemoryVectorBackend

    def path(scope):
        return TenantScope.from_path([ScopeLevel(kind=kind, id=id) for kind, id in scope])

    def served(scope):
        return [int(each["id"]) for each in asyncio.run(backend.search(path(scope), embed(TEXT), top_k=99))]

    backend = InMemoryVectorBackend()
    for number, scope in enumerate(NESTED):
        asyncio.run(backend.add(path(scope), [str(number)], [embed(TEXT)], [{}], [TEXT]))
    assert_follows("ancestors", NESTED, served)
