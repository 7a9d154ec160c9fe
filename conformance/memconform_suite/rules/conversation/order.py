"""Each message comes back once and in its place, and a limit gives the last ones."""

from collections.abc import Iterator

from memconform_suite.answers import Message
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.conversation_model.history import Append, Clear, History, Pop, Read, Reopen, Step, said
from memconform_suite.generators.messages import (
    TOOL_TURN,
    chat,
    line,
    lines,
)
from memconform_suite.rules.conversation.declaring import conversation_rule, histories, play


def _one_by_one(messages: list[Message], tick: int | None = 1) -> list[Step]:
    return [Append(chat(), [message], tick) for message in messages]


def _in_order() -> Iterator[list[Step]]:
    for count in (2, 12):  # as text, "10" comes before "2"
        yield _one_by_one(lines(count))
        yield [Append(chat(), lines(count))]
    yield [Append(chat(), lines(3)), Read(chat()), Append(chat(), lines(2, 3)), Read(chat())]


def _against_their_keys() -> Iterator[list[Step]]:
    yield _one_by_one(lines(3), tick=-1)
    for key in ("id", "seq", "index", "created_at"):
        yield [Append(chat(), [line(at) | {key: value} for at, value in enumerate((2, 3, 1))])]


@conversation_rule(
    "conversation.oldest-first",
    level=CORE,
    cases=[histories(_in_order), histories(_against_their_keys, STRICT)],
    breadth=1,
)
def messages_come_oldest_first(adapter: Adapter, history: History) -> None:
    """A read gives the messages in the order in which they were appended.

    Usual cause: pushing to the front of a list, sorting positions as text, or a query with no order. A store
    that sorts by the messages' own times should say so in the trait `ordered_by`.
    """
    play(adapter, history)


def _at_one_time() -> Iterator[list[Step]]:
    # Of twelve, so that an order by random ids cannot pass by chance.
    yield [Append(chat(), lines(12), tick=0), Read(chat()), Read(chat(), 5)]
    yield [*_one_by_one(lines(12), tick=0), Read(chat()), Read(chat(), 5), Pop(chat())]


@conversation_rule(
    "conversation.equal-times-keep-order", level=CORE, cases=[histories(_at_one_time)], breadth=2
)
def equal_times_keep_their_order(adapter: Adapter, history: History) -> None:
    """Messages with the same time are all kept, in the order in which they were appended.

    Usual cause: sorting by time and then by a random id, or using the time as a key. Sort by a counter.
    """
    play(adapter, history)


def _equal() -> Iterator[list[Step]]:
    yes = said("yes")
    for tick in (1, 0):
        yield _one_by_one([yes, yes], tick)
        yield [Append(chat(), [yes, yes], tick)]
    yield _one_by_one([yes, line(1), yes])
    yield [Append(chat(), [yes, yes], tick=0), Append(chat(), [yes, yes], tick=0)]
    yield [Append(chat(), [yes], tick=0), Append(chat("s2"), [yes], tick=0)]


def _with_one_id() -> Iterator[list[Step]]:
    for key in ("id", "_id", "message_id"):
        first, second, third = (message | {key: "m1"} for message in lines(3))
        yield [*_one_by_one([first, second]), Append(chat("s2"), [third])]


@conversation_rule(
    "conversation.equal-messages-kept",
    level=CORE,
    cases=[histories(_equal), histories(_with_one_id, STRICT)],
    breadth=2,
)
def equal_messages_are_all_kept(adapter: Adapter, history: History) -> None:
    """A message that is appended twice is there twice.

    Usual cause: a key made from the message's text or `id`, a set, or taking a repeat for a retry.
    """
    play(adapter, history)


def _limits() -> Iterator[list[Step]]:
    yield [Append(chat(), lines(2)), Read(chat(), 1)]
    yield [
        Read(chat(), 1),
        *_one_by_one(lines(5)),
        *(Read(chat(), limit) for limit in (2, 3, 4, 5, 6, 9, 1000)),
    ]
    yield [Append(chat(), lines(3)), Append(chat(), lines(3, 3)), Read(chat(), 2), Read(chat(), 4)]
    yield [Append(chat(), lines(3)), Append(chat("s2"), lines(3, 3)), Read(chat(), 2), Read(chat("s2"), 4)]
    yield [Append(chat(), lines(3)), Read(chat(), 2), Append(chat(), [line(3)]), Read(chat(), 2)]


def _odd_limits() -> Iterator[list[Step]]:
    yield [Append(chat(), lines(2)), Read(chat(), 0), Read(chat(), 1_000_000)]
    yield [Append(chat(), list(TOOL_TURN)), *(Read(chat(), limit) for limit in range(1, len(TOOL_TURN)))]


@conversation_rule(
    "conversation.limit-gives-last",
    level=CORE,
    cases=[histories(_limits), histories(_odd_limits, STRICT)],
    breadth=2,
)
def a_limit_gives_the_last_messages(adapter: Adapter, history: History) -> None:
    """With a limit of N, a read gives the last N messages of that conversation, oldest first.

    Usual cause: `LIMIT` on an ascending order, not reversing a descending one, or taking 0 for no limit, as
    `messages[-0:]` does.
    """
    play(adapter, history)


def _large() -> Iterator[list[Step]]:
    yield [*_one_by_one(lines(130)), Read(chat(), 101)]
    yield [
        Append(chat(), lines(1100)),
        Append(chat(), lines(400, 1100)),
        *(Read(chat(), limit) for limit in (None, 3, 1001)),
        Reopen(),
        Pop(chat()),
        Read(chat()),
        Clear(chat()),
    ]
    yield [Append(chat(f"s{number}"), [line(number)]) for number in range(300)]


@conversation_rule("conversation.long-and-many", level=STRICT, cases=[histories(_large)], breadth=3)
def nothing_is_lost_at_size(adapter: Adapter, history: History) -> None:
    """A long conversation is read, limited and cleared as a whole, and many conversations are all kept.

    Usual cause: reading or deleting one page, a default limit, trimming old messages, or a cache that drops
    old conversations.
    """
    play(adapter, history)
