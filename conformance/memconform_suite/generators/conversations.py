"""Transcripts whose lines are linked as Claude Code links them. Each line knows what it refers to."""

import json
from collections.abc import Iterator
from itertools import product
from typing import Any, Literal

from hypothesis import strategies as st
from msgspec.structs import replace

from memconform_suite.cases import Case
from memconform_suite.generators.choosing import choose

Kind = Literal["prompt", "reply", "call", "result", "progress", "compaction", "summary", "queued"]
_TYPES = {"prompt": "user", "result": "user", "reply": "assistant", "call": "assistant"}


class LinkedLine(Case):
    kind: Kind
    uuid: str
    parent: str | None = None  # for a summary or a compaction, the line that it looks back on
    session: str = "s"
    tool: str = ""  # the id that a call has, or that a result answers
    is_sidechain: bool = False

    def fields(self) -> dict[str, Any]:
        text = f"text {self.uuid}"
        if self.kind == "summary":
            return {"type": "summary", "summary": text, "leafUuid": self.parent}
        links = {
            "uuid": self.uuid,
            "parentUuid": self.parent,
            "sessionId": self.session,
            "isSidechain": self.is_sidechain,
        }
        if self.kind == "compaction":
            boundary = {"subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": self.parent}
            return {"type": "system", **links, **boundary}
        if self.kind == "queued":
            return {"type": "attachment", **links, "attachment": {"type": "queued_command", "prompt": text}}
        if self.kind == "progress":
            return {"type": "progress", **links}
        block = {
            "call": {"type": "tool_use", "id": self.tool, "name": "Read", "input": {}},
            "result": {"type": "tool_result", "tool_use_id": self.tool, "content": text},
        }.get(self.kind, {"type": "text", "text": text})
        return {"type": _TYPES[self.kind], **links, "message": {"content": [block]}}


class Conversation(Case):
    lines: tuple[LinkedLine, ...]
    source: str = "s"

    def observation(self) -> dict[str, Any]:
        raw = "".join(json.dumps(line.fields()) + "\n" for line in self.lines)
        return {"source": self.source, "raw": raw.encode()}

    def without(self, at: int) -> "Conversation":
        return replace(self, lines=self.lines[:at] + self.lines[at + 1 :])

    def broken_link(self) -> str | None:
        """What shows a line to be lost. The first line may continue another session."""
        linked = [line for line in self.lines if line.kind != "summary"]
        known = {None, *(line.uuid for line in linked)}
        known |= {line.parent for line in linked[:1] if line.kind != "compaction"}
        calls = {line.tool for line in linked if line.kind == "call"}
        for line in linked:
            if line.kind != "compaction" and line.parent not in known:
                return f"the parent of {line.uuid} is in no line"
            if line.kind == "result" and line.tool not in calls:
                return f"the tool result {line.uuid} has no call"
        return None


class Neighbours(Case):
    """Sessions of one project, in the runs that show them."""

    runs: tuple[tuple[Conversation, ...], ...]
    # The session whose entries are only in another file, and the session of that file.
    robbed: str = ""
    host: str = ""


def chain(
    *kinds: Kind, session: str = "s", parent: str | None = None, start: int = 0
) -> tuple[LinkedLine, ...]:
    """Each line the child of the last. A result answers the line before it."""
    lines = []
    for n, kind in enumerate(kinds, start):
        tool = f"{session}-t{n - (kind == 'result')}"
        lines.append(LinkedLine(kind, f"{session}{n}", parent, session, tool))
        parent = lines[-1].uuid
    return tuple(lines)


def normal_shapes() -> list[Conversation]:
    head = chain("prompt", "call", "result", "reply")
    long: list[Kind] = ["prompt", "reply"] * 3000
    shapes = [
        head,
        (*head, *chain("prompt", "reply", parent="s0", start=4)),  # a branch
        (*head, *(replace(line, is_sidechain=True) for line in chain("prompt", "reply", start=4))),
        (*head, *chain("compaction", "prompt", parent="elsewhere", start=4)),
        (LinkedLine("summary", "x", "elsewhere"), *chain("prompt", "reply", parent="elsewhere")),
        chain("prompt", "progress", "queued", "reply"),
        (head[0], head[2], head[1], head[3]),  # written before the line that it refers to
        (*head[:2], *chain("prompt", parent="s1", start=2)),  # a call that was interrupted
        (*head, *head),  # a resume wrote the history again
        (*chain(*long), *chain("prompt", parent="s0", start=6000)),
    ]
    return [Conversation(lines) for lines in shapes]


def broken_shapes() -> list[Conversation]:
    whole = Conversation(chain("prompt", "reply", "progress", "call", "result", "reply"))
    unasked = Conversation(chain("prompt", "call", "reply", "result"))  # its parent is there
    return [*map(whole.without, range(1, 5)), unasked]


@st.composite
def conversations(draw: st.DrawFn) -> Conversation:
    """A whole transcript, in which any line may branch off any earlier one."""
    kinds: tuple[Kind, ...] = (
        "prompt",
        "reply",
        "call",
        "result",
        "progress",
        "compaction",
        "summary",
        "queued",
    )
    lines = [LinkedLine("prompt", "s0", choose(draw, (None, None, "elsewhere")))]
    for n, kind in enumerate(draw(st.lists(st.sampled_from(kinds), min_size=3, max_size=12)), 1):
        parent = choose(draw, [line.uuid for line in reversed(lines) if line.kind != "summary"])
        calls = [line.tool for line in lines if line.kind == "call"]
        if kind == "result" and calls:
            lines.append(LinkedLine(kind, f"s{n}", parent, tool=choose(draw, calls)))
        else:
            lines.append(LinkedLine("call" if kind == "result" else kind, f"s{n}", parent, tool=f"t{n}"))
    return Conversation(tuple(lines))


@st.composite
def conversations_with_a_lost_line(draw: st.DrawFn) -> Conversation:
    """The loss may have left no trace, as when nothing referred to the line."""
    whole = draw(conversations())
    return whole.without(draw(st.integers(0, len(whole.lines) - 1)))


def neighbours() -> Iterator[Neighbours]:
    first = chain("prompt", "reply", session="first")
    later = chain("prompt", "reply", session="first", parent="first1", start=2)
    second = chain("prompt", "reply", session="second")
    forked = chain("prompt", session="second", parent="first1", start=2)
    subagent = tuple(replace(line, is_sidechain=True) for line in chain("prompt", session="first", start=9))
    files = [
        ((*second, *later), True),
        ((second[0], *later, second[1]), True),
        (later, True),
        ((*first, *forked), False),
        ((*(replace(line, session="second") for line in first), *forked), False),
        (subagent, False),
    ]
    for (lines, is_robbed), order in product(files, ("together", "owner first", "owner last")):
        owner, other = Conversation(first, "first"), Conversation(lines, "second")
        runs = {"together": ((owner, other),), "owner first": ((owner,), (other,))}.get(
            order, ((other,), (owner,))
        )
        yield Neighbours(runs, "first", "second") if is_robbed else Neighbours(runs)
        if is_robbed:
            yield Neighbours((*runs, (Conversation((*first, *later), "first"),)))
