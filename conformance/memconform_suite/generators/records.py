"""Records for a store, and texts whose likeness is known by construction."""

from collections.abc import Iterator
from typing import Any, Self

from hypothesis import strategies as st
from msgspec.structs import asdict, replace

from memconform_suite.answers import Scope
from memconform_suite.cases import Case
from memconform_suite.store_model.history import Publish, WrittenRecord

ACME: Scope = [["tenant", "acme"]]
OAK: Scope = [["tenant", "oak"]]
ANN: Scope = [*ACME, ["user", "ann"]]
BOB: Scope = [*ACME, ["user", "bob"]]
ANNS_SESSION: Scope = [*ANN, ["session", "s1"]]

LAYERS = ("semantic", "episodic", "procedural", "prospective", "working")

# Just past the page sizes, caps and parameter limits that stores tend to have.
COUNTS = (2, 3, 12, 35, 130, 1100)

# No stop word, no two with one stem, and none inside another.
_COLUMNS = (
    "amber crimson golden indigo ivory jade khaki purple scarlet silver yellow",
    "heron badger camel dolphin falcon gecko jackal lemur otter panda walrus",
    "lantern anvil barrel compass drum hammer kettle mirror needle saddle wagon",
    "orchard beach canyon desert forest glacier harbor island meadow river tundra",
    "violin banjo cello flute guitar oboe piano sitar trumpet ukulele zither",
)
_WORDS_BY_COLUMN = [column.split() for column in _COLUMNS]
WORDS = [word for column in _WORDS_BY_COLUMN for word in column]


class Counted(Case, frozen=True):
    """A case with a field `count`, which shrinks to the size at which the store first fails."""

    def smaller(self) -> Iterator[Self]:
        count = asdict(self)["count"]
        for power in reversed(range(max(count - 2, 0).bit_length())):
            yield replace(self, count=count - (1 << power))


def phrase(number: int) -> str:
    """Five words. Two of the first 1,331 phrases share at most two, so no embedder takes them for one."""
    # The words are five points of a parabola modulo 11, and two parabolas meet at most twice.
    a, b, c = number % 11, number // 11 % 11, number // 121
    return " ".join(words[(a + b * x + c * x * x) % 11] for x, words in enumerate(_WORDS_BY_COLUMN))


TEXT, OTHER_TEXT, THIRD_TEXT = phrase(0), phrase(1), phrase(2)


def prose(length: int, ending: str = "end") -> str:
    """Words to exactly this length. Two with other endings differ only there."""
    body = " ".join(WORDS) + " "
    return (body * (length // len(body) + 1))[: length - len(ending) - 1] + " " + ending


def partial_matches(cue: str) -> Iterator[str]:
    """Texts that share only some words of a cue of several, each flattered by some way of scoring."""
    words = cue.split()
    yield " ".join(words[:-1])
    yield " ".join(words[1:])
    yield words[0]
    yield " ".join(words[:-1] * 4)
    others = [word for word in WORDS if word not in words]
    yield " ".join([*words[:-1], *others[:8]])


def record(
    record_id: str = "r1",
    scope: Scope = ACME,
    text: str = TEXT,
    *,
    layer: str = "semantic",
    salience: float = 0.5,
    origin: str = "",
    metadata: dict[str, Any] | None = None,
    ttl: int | None = None,
) -> WrittenRecord:
    made = WrittenRecord(
        record_id=record_id, layer=layer, text=text, scope=scope, salience=salience, origin=origin
    )
    if metadata is not None:
        made["metadata"] = metadata
    if ttl is not None:
        made["ttl"] = ttl
    return made


def publish(*records: WrittenRecord) -> Publish:
    return Publish(list(records))


def copies(
    count: int, scope: Scope = ACME, text: str = TEXT, *, name: str = "r", salience: float = 0.5
) -> list[WrittenRecord]:
    """Records that differ in their ids alone."""
    return [record(f"{name}{number}", scope, text, salience=salience) for number in range(1, count + 1)]


def distinct(count: int, scope: Scope = ACME) -> list[WrittenRecord]:
    """Records with ids of their own. Their texts repeat only after 1,331."""
    return [record(f"r{number + 1}", scope, phrase(number)) for number in range(count)]


def sentences() -> st.SearchStrategy[str]:
    """Ordinary text, which always holds a plain word."""
    marks = st.sampled_from((" ", ", ", ". ", "\n", "  ", " - ", " & ", " (2) ", " É ", " it's "))
    rest = st.lists(st.tuples(marks, st.sampled_from(WORDS + [word.title() for word in WORDS])), max_size=5)
    return st.builds(lambda first, rest: first + "".join(map("".join, rest)), st.sampled_from(WORDS), rest)


def records(
    record_ids: st.SearchStrategy[str], scopes: st.SearchStrategy[Scope], texts: st.SearchStrategy[str]
) -> st.SearchStrategy[WrittenRecord]:
    return st.builds(
        record,
        record_ids,
        scopes,
        texts,
        layer=st.sampled_from(LAYERS),
        salience=st.sampled_from((0.5, 0.0, 1.0, 1 / 3, 0.987654321012)),
        origin=st.sampled_from(("", "import", "Chat 7")),
    )
