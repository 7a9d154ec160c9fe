"""Playing a plan against a conversation store."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.conversation_model.fitting import Fitting
from memconform_suite.expect import Described
from memconform_suite.failures import WrongAnswer
from memconform_suite.generators.messages import chat, line
from memconform_suite.races.conversation_judge import Fault, WaveJudge, outcomes, texts_of
from memconform_suite.races.conversation_plans import ConversationLives, Move, Waves
from memconform_suite.races.history import KILL, TimedCall, require_answer, show
from memconform_suite.races.recorder import Recorder, Script
from memconform_suite.transport.overlap import Request

_METHODS = {
    "append": "append_messages",
    "read": "read_messages",
    "pop": "pop_message",
    "clear": "clear_messages",
}


class ConversationWorkload:
    def __init__(self, adapter: Adapter, recorder: Recorder) -> None:
        self._adapter, self._recorder, self._fitting = adapter, recorder, Fitting(adapter.traits)
        self._is_atomic = adapter.traits.atomic_appends
        self._numbers, self._lanes = count(), count()
        self._held: dict[int, list[str]] = defaultdict(list)  # as last read

    def race(self, plan: Waves) -> None:
        for wave in plan.waves:
            self._play_at_once(wave)
        if self._adapter.durable:
            has_threads = self._recorder.processes == 1
            self._recorder.reopen()
            if has_threads:  # a store may set itself up in its first call
                self._play_at_once(plan.waves[0])
        self._judge_wave([], list(self._held))  # another process's `close()` must have undone nothing

    def _play_at_once(self, wave: list[Move]) -> None:
        moves, start = self._possible(wave), len(self._recorder.history)
        self._recorder.play(*(self._script([move]) for move in moves))
        self._judge_wave(self._since(start), {move.conversation for move in moves})

    def live(self, plan: ConversationLives) -> None:
        self._play_in_turn(plan.first, self._recorder.play)
        for life in plan.lives:
            self._play_in_turn(life.moves, partial(self._recorder.play_until_killed, moment=life.moment))
        self._play_in_turn([Move("append", 0, 1)], self._recorder.play)  # a lock that was left would stop it

    def _play_in_turn(self, moves: list[Move], play: Callable[[Script], None]) -> None:
        if moves := self._possible(moves):
            start = len(self._recorder.history)
            play(self._script(moves))
            self._judge_in_turn(self._since(start), {move.conversation for move in moves})

    def _possible(self, moves: list[Move]) -> list[Move]:
        """A store with no kinds has one conversation, which no clear may share with another call."""
        if self._adapter.traits.kinds == ():
            moves = [Move(move.op, 0, move.messages) for move in moves if move.op != "clear"]
        return [move for move in moves if self._adapter.has(_METHODS[move.op])]

    def _scope(self, conversation: int) -> Scope:
        return self._fitting.scope(chat(f"s{conversation}"))

    def _request(self, move: Move) -> Request:
        arguments: tuple[object, ...] = (None,) if move.op == "read" else ()
        if move.op == "append":
            arguments = (self._fitting.sent([line(next(self._numbers)) for _ in range(move.messages)]),)
        return _METHODS[move.op], (self._scope(move.conversation), *arguments)

    def _script(self, moves: list[Move]) -> Script:
        for move in moves:
            yield self._request(move)

    def _since(self, start: int) -> list[TimedCall]:
        calls = [call for call in self._recorder.history[start:] if call.method in _METHODS.values()]
        for call in calls:
            require_answer(self._recorder.history, call)
        return calls

    def _on(self, conversation: int, calls: list[TimedCall]) -> list[TimedCall]:
        return [call for call in calls if call.arguments[0] == self._scope(conversation)]

    def _read(self, conversation: int) -> TimedCall:
        read = self._recorder.call(self._request(Move("read", conversation)), next(self._lanes))
        history = self._recorder.history
        if read.refusal:  # the last kill may be why
            show(history, [*[call for call in history if call.method == KILL][-1:], read])
        require_answer(history, read)
        return read

    def _judge_wave(self, calls: list[TimedCall], conversations: Iterable[int]) -> None:
        for conversation in sorted(conversations):
            judge = WaveJudge(
                self._held[conversation], self._on(conversation, calls), is_atomic=self._is_atomic
            )
            read = self._read(conversation)
            if fault := next(judge.faults(read), None):
                raise self._failure(fault, [*calls, read])
            self._held[conversation] = texts_of(read.answer)

    def _judge_in_turn(self, calls: list[TimedCall], conversations: Iterable[int]) -> None:
        """Nothing is read between these calls, since a read might save what the kill should lose."""
        for conversation in sorted({*self._held, *conversations}):
            possible, own = [self._held[conversation]], self._on(conversation, calls)
            for call in own:
                [before] = possible
                is_answered_pop = call.method == "pop_message" and call.reply
                if is_answered_pop and texts_of([] if call.answer is None else [call.answer]) != before[-1:]:
                    raise self._failure(
                        Fault(call, "the message that was popped", f"{before[-1:]}"), own[-3:]
                    )
                possible = outcomes(before, call, is_atomic=self._is_atomic)
            read = self._read(conversation)
            if (served := texts_of(read.answer)) not in possible:
                raise self._failure(_after_a_kill(read, possible), [*(own or calls)[-3:], read])
            self._held[conversation] = served

    def _failure(self, fault: Fault, calls: list[TimedCall]) -> WrongAnswer:
        fault.call.remark = fault.about
        show(self._recorder.history, calls)
        answer = fault.call.answer
        served = texts_of(answer) if isinstance(answer, list) else answer
        return WrongAnswer(fault.about, Described(fault.expected), served)


def _after_a_kill(read: TimedCall, possible: list[list[str]]) -> Fault:
    served = texts_of(read.answer)
    if lost := [text for text in min(possible, key=len) if text not in served]:
        return Fault(read, "an acknowledged message was lost", f"{lost[0]!r} among the messages")
    if back := [text for text in served if text not in max(possible, key=len)]:
        return Fault(read, "a message that was removed is back", f"no {back[0]!r}")
    sizes = " or ".join(map(str, sorted({len(each) for each in possible})))
    return Fault(read, "a call counted in part, twice or out of order", f"{sizes} messages, as appended")
