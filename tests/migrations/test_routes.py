"""Between real stores and with no flags, a right migration passes, and each fault is named."""

from functools import cache

import pytest

from tests.migrations.corpus import memories, other_embed
from tests.migrations.faults import FAULTS
from tests.migrations.routes import ChromaToQdrant, ChromaUpgrade, Mem0ToLangGraph, Style, causes_of, parity

NEEDS = {Mem0ToLangGraph: ["sqlite-extensions"], ChromaToQdrant: [], ChromaUpgrade: ["chromadb-0.5"]}
PLAIN, NEW_IDS = Style(), Style(mints_ids=True)
RIGHT = {
    Mem0ToLangGraph: {
        "plain": PLAIN,
        "new ids": NEW_IDS,
        "no label": Style(label=()),
        "a label before each id": Style(label=("shop", "users"), agent_label=("agents",)),
        "the agent in a field": Style(agent_in_namespace=False),
        "nested metadata": Style(text_field="content", nests_metadata=True),
        "embedded again": Style(embedder=other_embed),
        "all at once": Style(
            label=(), agent_in_namespace=False, nests_metadata=True, mints_ids=True, embedder=other_embed
        ),
    },
    ChromaToQdrant: {
        "plain": PLAIN,
        "new ids": NEW_IDS,
        "nested metadata": Style(text_field="page_content", nests_metadata=True),
    },
    ChromaUpgrade: {"plain": PLAIN, "new ids": NEW_IDS, "embedded again": Style(embedder=other_embed)},
}

# To Chroma, an expiry is a field like any other.
_PLAIN_FIELD = ("dropped", "`metadata.expiration_date` is dropped")
NAMED_OTHERWISE = {
    (ChromaToQdrant, "expiry lost"): _PLAIN_FIELD,
    (ChromaUpgrade, "expiry lost"): _PLAIN_FIELD,
}
UNDECIDED = (ChromaToQdrant, "vectors from another embedder")  # Qdrant embeds no text
# With new ids, rows are paired by owner and content, which these faults change.
HARDER_WITH_NEW_IDS = ("owners merged", "owners swapped", "a level dropped", "text cut", "text re-encoded")


def case(kind, name, *values):
    return pytest.param(kind, *values, id=f"{kind.__name__}: {name}", marks=pytest.mark.needs(*NEEDS[kind]))


@pytest.fixture(scope="session")
def route_of(tmp_path_factory):
    return cache(lambda kind: kind(tmp_path_factory.mktemp(kind.__name__), memories()))


@pytest.mark.parametrize(
    ("kind", "style"), [case(kind, name, style) for kind in RIGHT for name, style in RIGHT[kind].items()]
)
def test_a_right_migration_passes(kind, style, route_of, tmp_path):
    route = route_of(kind)
    ran = parity(route, tmp_path, route.memories, style)
    assert (ran.code, causes_of(ran)) == (0, [])
    assert any(line.startswith("a search for 60 rows") for line in ran.json["compared"])
    if kind is ChromaUpgrade:
        assert "chromadb 0.5." in ran.json["before"] and "chromadb 1." in ran.json["route"]


@pytest.mark.parametrize(
    ("kind", "name", "style"),
    [
        *(case(kind, name, name, PLAIN) for kind in RIGHT for name in FAULTS if (kind, name) != UNDECIDED),
        *(case(Mem0ToLangGraph, f"{name}, with new ids", name, NEW_IDS) for name in HARDER_WITH_NEW_IDS),
    ],
)
def test_a_fault_is_named_first_and_nothing_else_is_blamed(kind, name, style, route_of, tmp_path):
    route, fault = route_of(kind), FAULTS[name]
    cause, words = NAMED_OTHERWISE.get((kind, name), (fault.cause, fault.says))
    ran = parity(route, tmp_path, fault.plant(route.memories), style)
    (first, title), *others = causes_of(ran)
    assert (ran.code, first) == (1, cause)
    assert words in title
    assert [code for code, _ in others if (cause, code) != ("vectors-swapped", "not-found")] == []


def test_another_embedder_does_not_pass_where_no_search_by_text_can_judge_it(route_of, tmp_path):
    route = route_of(ChromaToQdrant)
    ran = parity(route, tmp_path, route.memories, Style(embedder=other_embed))
    [question] = ran.json["questions"]
    assert (ran.json["verdict"], ran.json["changed"]) == ("undecided", [])
    assert "a store that embeds text" in question["question"]
