"""Values that stores and their query languages give a meaning of their own."""

from typing import Any

from memconform_suite.generators.records import ACME, ANN, TEXT, prose, record
from memconform_suite.generators.scopes import deep_scope
from memconform_suite.generators.text import BLANK_TEXTS, UNSTORABLE_TEXTS, long_text
from memconform_suite.store_model.history import WrittenRecord

# Keys that stores keep beside the user's.
RESERVED_NAMES = (
    *("id", "data", "content", "created_at", "updated_at", "metadata", "hash", "score", "embedding"),
    *("text", "scope", "record_id", "layer", "origin", "salience", "user_id", "key", "value", "_id"),
)

QUERY_SYNTAX = (
    *('amber "heron', "amber's heron", "amber AND", "OR amber", "amber NOT heron", "NEAR(amber heron)"),
    *("amber*", "-amber heron", "^amber", "text: amber", "amber (heron", "amber) OR (jade", "[amber heron"),
    *("amber % heron_", "amber \\", "amber & !heron | jade", "amber {heron} $1 %s ?", "amber + heron?"),
    *("amber' OR '1'='1", 'amber" OR "jade', "amber; -- heron", "@scope:{*} amber"),
)

# Each defeats some tokenizer, encoder or line-based file.
ODD_TEXTS = (
    *("a", "the", "to be or not to be", "AND", "!!!", "...", "-", '"', "'", "\\", "\x1f.", "a\x1fb"),
    *("привет мир", "我喜欢喝茶", "مرحبا", "\u0301", "\uffff", "\U0010ffff", "a\rb", "a\x0cb", "\\u0000"),
    *('{"text": "x", "scope": [["tenant", "oak"]]}', '"x"', "true", "12", "2024-01-01T00:00:00Z"),
    *("x" * 1000, "記" * 333, "\U0001f9e0" * 250, " ".join(f"w{number}" for number in range(200))),
)

SAFE_INTEGER = 2**53 - 1
ORDINARY_JSON: tuple[Any, ...] = (
    *("tea", "", "007", "true", "2024-01-01T00:00:00+05:30", "café 記憶", '{"a": 1}', prose(1000)),
    *(7, 0, -1, SAFE_INTEGER, 0.1, 1 / 3, 1e-7, True, False, None),
    *(["a", "b", "a"], [], [1, "a", None], {"city": "Oslo"}, {}, {"a": [{"b": [True]}]}),
)
# No store may refuse these either.
JSON_VALUES: tuple[Any, ...] = (
    *ORDINARY_JSON,
    *(2**31, -(2**31) - 1, 2**53 + 1, 2**63 - 1, -(2**63), 16_777_217.5, 0.1 + 0.2, -1e-300, 1e22, 1.5e308),
    *("null", "NaN", "-Infinity", "[1]", "1.0", " ", "2024-01-01", "2024-01-01T00:00:00.000Z", "\\u00e9"),
    *([None], [[]], [{}], [[1, 2], [3]], [0, False, "", 1, True], [3, 1.5, 2], ["b", "a"], ["a"], ["a,b"]),
    *({"a": None}, {"a": {}}, {"a": []}, {"0": "x", "1": "y"}, {"a.b": 1}, {"$ref": "x"}, {"$date": 0}),
    *({"__type__": "set", "value": [1]}, [{"a": 1}, {"b": None}], list(range(130)), [[[[[[1]]]]]]),
)


def refusable_json() -> list[Any]:
    """Values of metadata that a store may refuse."""
    deep: Any = 1
    for level in range(40):
        deep = [deep] if level % 2 else {"a": deep}
    texts = (*UNSTORABLE_TEXTS, prose(1001), prose(5000), "記" * 1500, long_text(70_000))
    keys = ("", *UNSTORABLE_TEXTS, long_text(300))
    return [2**63, 2**64 + 1, -(10**30) - 1, deep, list(range(1100)), *texts, *({key: 1} for key in keys)]


def refusable_groups() -> list[list[WrittenRecord]]:
    """Records that a store may refuse. Those of one group become one if they are cut or cleaned."""
    texts = [
        *([text] for text in ("", *BLANK_TEXTS[:4], *UNSTORABLE_TEXTS, f"{TEXT}\x00", "\x00")),
        ["a\x00b", "a\x00c", "ab"],
        ["a\ud83d", "a\ud83e", "a?", "a\ufffd"],
        *([prose(length, "first"), prose(length, "other")] for length in (1001, 2100, 9000)),
        ["記" * 1000, "記" * 1001],
        # Few words, since each comes back as a cue, and a query of 100,000 words is no fair demand.
        *([f"{TEXT} {'.' * length} {end}" for end in ("first", "other")] for length in (70_000, 1_100_000)),
    ]
    names = [
        *([name] for name in UNSTORABLE_TEXTS),
        ["a\x00b", "a\x00c", "a"],
        ["a\ud83d", "a\ud83e", "a?", "a\ufffd"],
        *([long_text(length, "a"), long_text(length, "b")] for length in (130, 300, 1100, 9000)),
    ]
    return [
        *([record(f"odd{n}", ANN, text) for n, text in enumerate(group)] for group in texts),
        *([record(id, ANN) for id in group] for group in ([""], [" "], *names)),
        *([record(f"odd{n}", [*ACME, ["user", id]]) for n, id in enumerate(group)] for group in names),
        [record("odd", ANN, origin=long_text(1100))],
        *(
            [record("odd0", deep_scope(depth)), record("odd1", [*deep_scope(depth - 1), ["leaf", "x"]])]
            for depth in (12, 40)
        ),
    ]
