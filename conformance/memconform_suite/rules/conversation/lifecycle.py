"""Popping, clearing and reopening."""

from collections.abc import Iterator

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.conversation_model.history import Append, Clear, History, Pop, Read, Reopen, Step, said
from memconform_suite.generators.messages import (
    awkward,
    chat,
    in_every_script,
    line,
    lines,
)
from memconform_suite.rules.conversation.declaring import conversation_rule, histories, play

_MINE, _OTHER = chat(), chat("s2")


def _pops() -> Iterator[list[Step]]:
    pop, yes = Pop(_MINE), said("yes")
    yield [Append(_MINE, lines(2)), pop]
    yield [pop, Append(_MINE, [line(0)]), pop, pop, Append(_MINE, [line(1)])]
    yield [
        Append(_MINE, lines(3)),
        Read(_MINE),
        pop,
        Read(_MINE),
        Read(_MINE, 1),
        pop,
        Append(_MINE, lines(3, 3)),
    ]
    yield [Append(_MINE, lines(2)), Append(_OTHER, lines(2, 2)), pop]
    yield [Append(_MINE, [yes, yes], tick=0), Append(_OTHER, [yes], tick=0), pop]
    yield [Append(_MINE, [yes], tick=0), pop, Append(_MINE, [yes], tick=0)]
    yield [Append(_MINE, lines(2)), Read(_MINE), pop, Append(_MINE, [line(2)])]  # as long as it was
    yield [Append(_MINE, lines(12)), *[pop] * 4, Append(_MINE, [line(12)]), pop]


@conversation_rule(
    "conversation.pop-removes-last", level=CORE, cases=[histories(_pops)], needs=["pop_message"], breadth=2
)
def pop_removes_the_last_message(adapter: Adapter, history: History) -> None:
    """A pop returns and removes the last message of its conversation. If there is none, it returns null.

    Usual cause: taking the last row of the whole table, deleting every equal message or the whole append,
    or a count or a cache that is not updated.
    """
    play(adapter, history)


def _clears() -> Iterator[list[Step]]:
    clear = Clear(_MINE)
    yield [Append(_MINE, lines(2)), clear]
    yield [Append(_MINE, [line(0)]), Read(_MINE), clear, Append(_MINE, [line(1)])]
    yield [clear, clear, Append(_MINE, [line(0)])]
    yield [Append(_MINE, lines(2)), Append(_OTHER, lines(2, 2)), clear]
    yield [Append(_MINE, lines(3)), Read(_MINE), clear, Read(_MINE), Append(_MINE, [line(3)]), Read(_MINE, 2)]
    yield [
        Append(_MINE, lines(3)),
        clear,
        Pop(_MINE),
        Append(_MINE, lines(2)),
        clear,
        Append(_MINE, [line(0)]),
    ]


@conversation_rule(
    "conversation.clear-empties-one",
    level=CORE,
    cases=[histories(_clears)],
    needs=["clear_messages"],
    breadth=2,
)
def clear_empties_one_conversation(adapter: Adapter, history: History) -> None:
    """A clear removes every message of its conversation and no other, and the conversation can start again.

    Usual cause: deleting the conversation's row but not its messages, a delete with no scope, or a cache.
    """
    play(adapter, history)


def _reopenings() -> Iterator[list[Step]]:
    first, again = Append(_MINE, lines(3)), Reopen()
    yield [first, again]
    yield [again, first, again, Append(_MINE, lines(2, 3)), Read(_MINE), again]
    yield [first, Append(_OTHER, lines(2, 3)), again, Append(_OTHER, [line(5)]), again, again]
    for removal in (Pop(_MINE), Clear(_MINE)):
        yield [first, removal, again, Read(_MINE), Append(_MINE, [line(3)]), again]
        yield [first, again, removal, again]
    yield [Append(_MINE, [line(0)]), Pop(_MINE), again]
    yield [Append(_MINE, [*in_every_script(), *awkward()]), again]


@conversation_rule(
    "conversation.survives-reopening",
    level=STRICT,
    cases=[histories(_reopenings)],
    needs=["durable"],
    breadth=2,
)
def changes_survive_reopening(adapter: Adapter, history: History) -> None:
    """After reopening, all messages are there in their order, removed ones stay away, and new ones come last.

    Usual cause: a counter that starts again, a pop or a clear that is not saved, or a file that is split at
    other line ends than it was written with.
    """
    play(adapter, history)
