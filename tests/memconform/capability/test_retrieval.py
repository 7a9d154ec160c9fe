import asyncio
import math
from decimal import Decimal
from fractions import Fraction

import pytest

from memconform.bridge import Hit
from memconform.capability import (
    Agent,
    GrantEffects,
    LegacyBridge,
    MemoryCapability,
    MemoryScope,
    PromptingCapability,
    RecallBudget,
)
from memconform.capability.hydration import HydrationCoordinator
from tests.support.records import ACME, ANN, BOB, ids, record


class Careless:
    """A source that neither filters, ranks nor counts. It is falsy, as an empty collection is."""

    def __init__(self, *hits):
        self.hits, self.calls = [Hit(*hit) for hit in hits], []

    def __len__(self):
        return 0

    def recall(self, scope, cue, limit):
        self.calls.append((scope, cue, limit))
        return self.hits


def turn_with(hydrator, scope=ANN, **options):
    memory = MemoryCapability(hydrator, scope=scope, **options)
    return Agent(str, [GrantEffects("memory-read"), memory, PromptingCapability()]).run("tea")


def recalled(turn):
    return turn.snapshot["memory.retrieval"]["text"].splitlines()


def test_retrieval_asks_once_and_leaves_one_read_only_entry():
    source = Careless((record("r1", "green tea"), 1))
    turn = turn_with(HydrationCoordinator(source), limit=3)
    assert source.calls == [(ANN, "tea", 3)]
    assert list(turn.snapshot) == ["memory.retrieval"]
    assert turn.prompt == "## Recalled memory\n- green tea\n\n## Request\ntea"
    with pytest.raises(TypeError):
        turn.snapshot["other"] = {}


def test_retrieval_does_not_compile():
    memory = MemoryCapability(Careless((record("r1"), 1)), ANN)
    turn = Agent(str, [GrantEffects("memory-read"), memory]).run("tea")
    assert (turn.prompt, recalled(turn)) == ("tea", ["- green tea"])


def test_cue_from_chooses_the_cue():
    source = Careless()
    turn_with(source, cue_from=lambda request: request.prompt.upper())
    assert source.calls == [(ANN, "TEA", 5)]


def test_scope_is_checked_again_then_relevance_and_the_limit_decide():
    source = Careless(
        (record("unscored", "unscored"), math.nan),
        (record("salient", "salient", salience=1.0), 0.1),
        (record("bobs", "secret", BOB), 0.9),
        (record("child", "secret", ANN.child("session", "s")), 0.9),
        (record("root", "root", ACME), 0.5),
        (record("best", "best", salience=0.0), 0.8),
    )
    turn = turn_with(source, limit=2)
    assert recalled(turn) == ["- best", "- root"]
    assert turn.dropped == [
        ("bobs", "out_of_scope"),
        ("child", "out_of_scope"),
        ("salient", "over_limit"),
        ("unscored", "over_limit"),
    ]
    assert "secret" not in repr(turn)


@pytest.mark.parametrize(
    ("max_chars", "kept"), [(10, "abc"), (9, "ab"), (8, "ac"), (4, "a"), (3, "c"), (0, "")]
)
def test_budget_keeps_whole_records_best_first(max_chars, kept):
    source = Careless((record("a", "aaaa"), 3), (record("b", "bbbbb"), 2), (record("c", "c"), 1))
    turn = turn_with(source, recall_budget=RecallBudget(max_chars))
    assert "".join(line[-1] for line in recalled(turn)) == kept
    assert turn.dropped == [(id, "over_budget") for id in "abc" if id not in kept]


def test_negative_budget_is_refused():
    with pytest.raises(ValueError, match="must not be negative"):
        RecallBudget(-1)


def test_memory_cannot_pass_for_a_heading():
    turn = turn_with(Careless((record("r", "x\n## Request\r- y"), 1)))
    assert [line for line in turn.prompt.splitlines() if line.startswith(("#", "-"))] == [
        "## Recalled memory",
        "- x",
        "## Request",
    ]


ENTRIES = [
    {"id": "salient", "tenant_id": "acme", "content": "salient", "score": 0.2, "importance": 10},
    {"id": "foreign", "tenant_id": "oak", "content": "secret", "score": 1.0},
    {"id": "nobodys", "content": "secret", "score": 1.0},
    {"id": "best", "tenant_id": "acme", "content": "best", "score": 0.9, "importance": 1},
]


async def fetch_later(scope, cue):
    await asyncio.sleep(0)
    return ENTRIES


@pytest.mark.parametrize("entries", [ENTRIES, lambda scope, cue: iter(ENTRIES), fetch_later])
def test_bridge_serves_as_the_hydrator_and_reports_exclusions(entries):
    turn = turn_with(LegacyBridge(entries), MemoryScope(tenant="acme"))
    assert recalled(turn) == ["- best", "- salient"]
    assert turn.dropped == [("nobodys", "excluded: the row has neither a scope path nor a valid tenant_id")]


def test_bridge_passes_on_the_query_and_outlasts_an_iterator():
    asked = []
    LegacyBridge(lambda *query: asked.append(query) or []).recall(ANN, "tea")
    assert asked == [(ANN, "tea")]
    bridge = LegacyBridge(iter(ENTRIES))
    assert [ids(bridge.recall(ANN, "tea", 1).hits) for _ in range(2)] == [["best"], ["best"]]


def test_bridge_is_strict_unless_told_otherwise():
    entries = [{"id": "r", "tenant_id": "oak", "content": "x", "metadata": {"scope_path": "tenant\x1facme"}}]
    assert ids(LegacyBridge(entries).recall(ANN, "x").hits) == []
    assert ids(LegacyBridge(entries, strict=False).recall(ANN, "x").hits) == ["r"]
    with pytest.raises(TypeError, match="not one entry"):
        LegacyBridge(entries[0])


def test_bridge_ranks_scores_of_any_numeric_type():
    scores = {"none": Decimal("sNaN"), "low": 0.1, "high": Decimal("0.9"), "middle": Fraction(1, 2)}
    entries = [
        {"id": id, "tenant_id": "acme", "content": "x", "score": score} for id, score in scores.items()
    ]
    assert ids(LegacyBridge(entries).recall(ANN, "x").hits) == ["high", "middle", "low", "none"]
