import math
from types import SimpleNamespace

import pytest

from memconform.bridge import serve_legacy
from memconform.scope import MemoryScope

ANN = MemoryScope(tenant="acme", user="ann")


def entry(id, **fields):
    return SimpleNamespace(**{"id": id, "tenant_id": "acme", "content": "tea", **fields})


def ranking(served):
    return [(hit.record.record_id, hit.score) for hit in served.hits]


def test_hits_carry_their_entries_scores():
    entries = (entry(id, score=score) for id, score in (("low", -1), ("high", 0.9), ("zero", 0)))
    assert ranking(serve_legacy(ANN, entries, 2)) == [("high", 0.9), ("zero", 0)]


def test_entries_without_a_usable_score_come_last_as_given():
    entries = [entry("none"), entry("low", score=-9), entry("nan", score=math.nan), entry("word", score="9")]
    served = serve_legacy(ANN, [*entries, entry("high", score=1)], 9)
    assert [id for id, _ in ranking(served)] == ["high", "low", "none", "nan", "word"]


def test_exclusions_are_reported_but_other_scopes_are_not():
    entries = [entry("orphan", tenant_id=None), entry("foreign", tenant_id="oak"), None]
    served = serve_legacy(ANN, entries, 0)
    assert served.hits == ()
    assert [id for id, _ in served.excluded] == ["orphan", "<unidentified>"]


def test_the_bridge_is_strict_unless_told_otherwise():
    entries = [entry("m1", tenant_id="oak", score=1, metadata={"scope_path": "tenant\x1facme"})]
    assert ranking(serve_legacy(ANN, entries, 5)) == []
    assert ranking(serve_legacy(ANN, entries, 5, strict=False)) == [("m1", 1)]


def test_a_negative_limit_is_refused():
    with pytest.raises(ValueError, match="must not be negative"):
        serve_legacy(ANN, [], -1)
