"""Transcript lines that know what the legacy parser makes of them, so that the suite parses nothing."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from memconform_suite.cases import Case


class Entry(Case):
    """What the legacy service indexes for one line."""

    kind: Literal["user", "assistant", "summary", "system"]
    text: str
    uuid: str = ""
    timestamp: str = ""
    tools: tuple[str, ...] = ()


class Line(Case):
    """One line, with its ending. A byte that is not UTF-8 is spelled as a surrogate escape."""

    text: str
    entry: Entry | None = None
    unparsed: bool = False

    @property
    def data(self) -> bytes:
        return self.text.encode(errors="surrogateescape")


class Turn(NamedTuple):
    timestamp: str
    text: str


def turns_of(entries: Iterable[Entry], content_cap: int | None = None) -> list[Turn]:
    """The legacy chunks of these entries, each content being cut at the cap first."""
    turns: list[Turn] = []
    for entry in entries:
        if entry.kind == "system":
            continue
        text = f"{entry.kind.capitalize()}: {entry.text[:content_cap]}\n"
        if entry.tools:
            text += f"Tools used: {', '.join(entry.tools)}\n"
        if entry.kind == "user":
            turns.append(Turn(entry.timestamp, text))
        elif turns:
            turns[-1] = Turn(turns[-1].timestamp, turns[-1].text + text)
        else:
            turns.append(Turn("", text))
    return turns
