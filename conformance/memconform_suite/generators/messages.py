"""Messages for conversation stores."""

from collections.abc import Iterator
from random import Random
from typing import Any, Final

from memconform_suite.answers import Message, Scope
from memconform_suite.conversation_model.history import said
from memconform_suite.conversation_model.latitude import MAX_MESSAGE, MAX_NESTING
from memconform_suite.generators.text import AWKWARD_TEXTS, BLANK_TEXTS, UNSTORABLE_TEXTS

_WORDS = ("tea", "heron", "amber", "violin", "maple", "comet", "dune")

# Each is in normal form C, and has no whitespace.
ALPHABETS: Final = (
    "abcdefghijXYZ0189",
    "àéîõüçñßøž",
    "приветмирЖЯ",
    "我喜欢喝茶記憶こんにちは한글",
    "مرحباשלום",
    "नमसतสวดธ",
    "\U0001f9e0\U0001f375\U00020bb7\U0001d11e",
)
ODD_ALPHABETS: Final = (
    "\"'\\`$%{}[]<>&;,:|=?*/#-",
    " \t\n\r\x0b\x0c\x1c\x1e\x85\xa0\u2028\u2029",
    "e\u0301\u0308\u200b\u200d\u202e\ufeff\ufb01\uffff\x01\x7f",
)

SCALARS: Final[tuple[Any, ...]] = (
    *(None, True, False, 0, 1, -1, 7, 2**31, 2**53 - 1, 2**53 + 1, 2**63 - 1, -(2**63)),
    *(0.1, 1 / 3, -2.5, 1e-7, 1e23, 1.7e308, 5e-324, 1700000000.123456),
    *("", "7", "007", "true", "null", "NaN", "[]", '{"a": 1}', "2024-01-01T00:00:00+05:30", "dGVh"),
)
CONTAINERS: Final[tuple[Any, ...]] = (
    *(
        [],
        {},
        [[]],
        [{}],
        [None],
        {"a": None},
        ["b", "a", "b"],
        [1, "1", True, 1.5, None],
        {"1": "a", "0": "b"},
    ),
    *({"a.b": 1, "a": {"b": 2}}, {"Key": 1, "key": 2}, {"snake_case": 1, "camelCase": 2}, [[1, 2], [3, 4]]),
    *({"$date": "2024-01-01T00:00:00Z"}, {"$ref": "a", "$id": 1}, {"__proto__": {"a": 1}}),
    {f"key{number}": number for number in range(130)},
)
# Keys that stores keep beside a message, or act on.
STORE_KEYS: Final = (
    *(
        "id",
        "_id",
        "type",
        "name",
        "seq",
        "index",
        "position",
        "created_at",
        "timestamp",
        "ttl",
        "key",
        "data",
    ),
    *("scope", "session", "session_id", "user", "user_id", "metadata", "status", "deleted", "partial", "op"),
)

TOOL_TURN: Final = (
    said("What is the weather in Oslo?"),
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": {"arguments": "{ }"}}]},
    {"role": "tool", "tool_call_id": "c1", "content": "4"},
    {"type": "function_call", "call_id": "c2", "name": "weather", "arguments": '{"city":  "Oslo"}'},
    {"type": "function_call_output", "call_id": "c2", "output": "rain"},
    {"role": "system", "content": "Be brief."},
    {"role": "assistant", "content": [{"type": "text", "text": "Rain."}, {"type": "image", "data": "dGVh"}]},
)


def chat(session: str = "s1", user: str = "ann", app: str = "shop") -> Scope:
    return [["app", app], ["user", user], ["session", session]]


def line(number: int) -> Message:
    """Distinct for each number. Their texts, lengths and roles are in no order."""
    return said(
        f"{_WORDS[number * 3 % len(_WORDS)]} {number}", "assistant" if number % 5 in (1, 2) else "user"
    )


def lines(count: int, first: int = 0) -> list[Message]:
    return [line(number) for number in range(first, first + count)]


def in_every_script() -> list[Message]:
    return [said(f"{letters} {letters[::-1]}.") for letters in ALPHABETS]


def awkward() -> list[Message]:
    return [said(text) for text in (*AWKWARD_TEXTS, *(f"{odd}a{odd}" for odd in ODD_ALPHABETS))]


def long_messages() -> Iterator[Message]:
    """Past the usual sizes of a column or a buffer, in characters of each width."""
    for length in (300, 5000, MAX_MESSAGE // 13):
        yield from (said("a" + letter * length + "z") for letter in "é記\U0001f9e0")
    yield said("word " * (MAX_MESSAGE // 5 - 100) + "end")


def nested(depth: int) -> Message:
    value: Any = "core"
    for level in range(depth - 1):
        value = [value] if level % 2 else {"in": value}
    return {"in": value}


def refusable() -> Iterator[Message]:
    yield from (said(text) for text in ("", *BLANK_TEXTS[:4], *UNSTORABLE_TEXTS))
    yield from ({}, {"": 1}, {"a": {"": 1}}, nested(MAX_NESTING + 1), nested(40))
    for text in UNSTORABLE_TEXTS[::2]:
        yield from (said("tea", note=[text]), said("tea", note={text: 1}))
    yield from (said("tea", count=number) for number in (2**63, -(2**63) - 1, 10**30 + 1))
    yield from (said("tea", type=["a"]), {"role": None, "content": "tea"})
    yield said("word " * 220_000 + "end")


def any_text(chance: Random, letters: str, length: int) -> str:
    """Never blank. A long one repeats itself, as drawing each letter would take longer than the call."""
    stretch = "".join(chance.choices(letters, k=min(length, 37)))
    text = (stretch * (length // len(stretch) + 1))[:length]
    return text if text.strip() else f"{text}a{text}"


def any_value(chance: Random, letters: str, depth: int) -> Any:
    size = range(chance.randint(0, 3))
    match chance.randrange(5 if depth else 2):
        case 0:
            return chance.choice(SCALARS)
        case 1:
            return any_text(chance, letters, chance.randint(1, 12))
        case 2:
            return [any_value(chance, letters, depth - 1) for _ in size]
        case 3:
            return {any_text(chance, letters, 3): any_value(chance, letters, depth - 1) for _ in size}
    return chance.choice(CONTAINERS[:-1])
