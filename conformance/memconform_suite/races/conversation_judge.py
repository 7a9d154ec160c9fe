"""Judging overlapping calls on one conversation, whose messages are known before and after them.

Every message has a text of its own, which stands for it here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memconform_suite.answers import Message
from memconform_suite.races.history import TimedCall


@dataclass(frozen=True)
class Fault:
    call: TimedCall  # whose answer shows it
    about: str
    expected: str


def texts_of(messages: Sequence[Message]) -> list[str]:
    return [str(message.get("content")) for message in messages]


class WaveJudge:
    def __init__(self, before: list[str], calls: Sequence[TimedCall], *, is_atomic: bool) -> None:
        self._before, self._is_atomic = before, is_atomic
        self._batches = [texts_of(call.arguments[1]) for call in calls if call.method == "append_messages"]
        self._reads = [call for call in calls if call.method == "read_messages"]
        self._pops = [call for call in calls if call.method == "pop_message"]
        self._popped = texts_of([call.answer for call in self._pops if call.answer is not None])
        if any(call.method == "clear_messages" for call in calls):
            self._before = []
        self._appended = [text for batch in self._batches for text in batch]

    def faults(self, last_read: TimedCall) -> Iterator[Fault]:
        """`last_read` began after all the calls had ended."""
        yield from self._of_pops()
        after = texts_of(last_read.answer)
        if back := [text for text in after if text in self._popped]:
            yield Fault(last_read, "a message that was popped is still there", f"no {back[0]!r}")
        yield from self._of_read(last_read, self._before + self._appended)
        for read in self._reads:
            yield from self._of_read(read, self._before)
            served = texts_of(read.answer)
            if _among(served, after) != _among(after, served):
                yield Fault(read, "two reads disagree on the order", "the order of the read after it")

    def _of_pops(self) -> Iterator[Fault]:
        for call in self._pops:
            if call.answer is None:
                if left := self._unpopped(self._before):
                    yield Fault(call, "a pop found no message, though there are some", repr(left[-1]))
                continue
            [text] = texts_of([call.answer])
            # Where messages are added one by one, any of them may have been the last for a moment.
            rows = [
                self._before,
                *(self._batches if self._is_atomic else ([each] for each in self._appended)),
            ]
            row = next((row for row in rows if text in row), None)
            if self._popped.count(text) > 1:
                yield Fault(call, "two pops returned the same message", f"{text!r} once")
            elif row is None or self._unpopped(row[row.index(text) :]):
                yield Fault(call, "a pop took a message that was not the last", "the last message")

    def _of_read(self, read: TimedCall, acknowledged: list[str]) -> Iterator[Fault]:
        served = texts_of(read.answer)
        if strange := [text for text in served if text not in self._before and text not in self._appended]:
            yield Fault(read, "a message is from another conversation, or was removed", f"no {strange[0]!r}")
        if len(set(served)) < len(served):
            yield Fault(read, "a message is there twice", "each message once")
        if lost := [text for text in self._unpopped(acknowledged) if text not in served]:
            yield Fault(read, "an acknowledged message was lost", f"{lost[0]!r} among the messages")
        served = self._unpopped(served)
        if served[: len(old := self._unpopped(self._before))] != old:
            yield Fault(read, "the order of the messages", "the earlier messages first, in their order")
        for batch in map(self._unpopped, self._batches):
            part = _among(served, batch)
            if part != batch[: len(part)]:
                yield Fault(read, "the order of the messages", f"one append's messages as {batch}")
            if part and self._is_atomic and served[served.index(part[0]) :][: len(batch)] != batch:
                yield Fault(read, "the messages of one append are not together", f"{batch} in a row")

    def _unpopped(self, texts: list[str]) -> list[str]:
        return [text for text in texts if text not in self._popped]


def _among(texts: list[str], others: list[str]) -> list[str]:
    return [text for text in texts if text in others]


def outcomes(before: list[str], call: TimedCall, *, is_atomic: bool) -> list[list[str]]:
    """What a call that overlaps no other may leave. One that got no answer may not have counted."""
    after = {"pop_message": before[:-1], "clear_messages": []}.get(call.method, before)
    if call.method == "append_messages":
        after = before + texts_of(call.arguments[1])
    if call.reply is not None:
        return [after]
    return [before, after, *([] if is_atomic else (after[:end] for end in range(len(before), len(after))))]
