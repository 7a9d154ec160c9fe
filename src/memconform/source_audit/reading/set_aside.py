"""The names that a session's files have, and how those files differ."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from memconform.source_audit.reading.digests import ABSENT, Column, columns_of_pairs, digests_in, pairs_in

_NAME = re.compile(
    r"(?P<session>.+?)(?P<orphaned>\.orphaned-[^/]*?)?\.jsonl(?P<superseded>\.superseded-.*?)?(\.gz|\.zst)?",
    re.DOTALL,
)


def session_of(file_name: str) -> str | None:
    """The session whose transcript, or set-aside copy, has this name."""
    named = _NAME.fullmatch(file_name)
    return named["session"] if named else None


def is_set_aside(file_name: str) -> bool:
    named = _NAME.fullmatch(file_name)
    return bool(named and (named["orphaned"] or named["superseded"]))


class Copy(Struct, frozen=True, gc=False):
    """One file of a session: its name, and the digests of its entries."""

    name: str
    uuids: Column
    texts: Column


class Copies(Struct, frozen=True, gc=False):
    """What a session's other files say about its raw."""

    differences: Sequence[dict[str, Any]] = ()  # {file, lacks, of}: so many entries of another file
    uuids: Column = b""  # of the entries that only the other files have
    texts: Column = b""


def compared(raw: Copy, others: Sequence[Copy]) -> Copies:
    """An earlier copy may well lack what came later. The raw and the session's own file must not."""
    pairs = [(raw, other) for other in others]
    pairs += [(other, raw) for other in others if is_set_aside(raw.name) and not is_set_aside(other.name)]
    differences = [
        {"file": file.name, "lacks": count, "of": other.name}
        for file, other in pairs
        if (count := len(set(_named(other)).difference(_named(file))))
    ]
    held = set(digests_in(raw.uuids))
    absent = dict.fromkeys(entry for other in others for entry in _named(other) if entry[0] not in held)
    return Copies(differences, *columns_of_pairs(absent))


def _named(copy: Copy) -> Iterator[tuple[int, int]]:
    return (entry for entry in pairs_in(copy.uuids, copy.texts) if entry[0] != ABSENT)
