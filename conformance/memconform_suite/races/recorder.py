"""Making calls from several lanes at once, killing the adapter, and writing down what happened."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Event

from memconform_suite.answers import checked_answer
from memconform_suite.calling import Adapter, Call, Reply
from memconform_suite.failures import MalformedAnswer, RuleFailure, Undecided
from memconform_suite.races.history import KILL, RESTART, TimedCall, show
from memconform_suite.traits import Traits
from memconform_suite.transport.killing import Moment, killing
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.opening import connect
from memconform_suite.transport.overlap import Request, Timed, at_once, timed
from memconform_suite.transport.remote import RemoteConnection
from memconform_suite.transport.spec import AdapterSpec

# The calls of one lane. It is sent each call when that has ended, since the next may need its answer.
Script = Generator[Request, TimedCall, None]
_Wave = dict[int, Request]  # by lane


class _Killed(Exception):
    pass


class Recorder:
    """Lanes are threads on one connection, or one process each. The adapter's own log gets every call."""

    def __init__(self, adapter: Adapter, lane_name: str, peers: Sequence[RemoteConnection] = ()) -> None:
        assert isinstance(adapter.connection, LocalConnection | RemoteConnection)
        self._connection, self._peers, self._lane_name = adapter.connection, list(peers), lane_name
        self._log, self._folder = adapter.calls, adapter.workdir
        self._killed = Event()
        self._lives = 0
        self.history: list[TimedCall] = []

    @property
    def processes(self) -> int:
        return 1 + len(self._peers)

    def play(self, *scripts: Script) -> None:
        """In waves: the next calls of all lanes start together, when the calls before them have ended."""
        wave = {lane: request for lane, script in enumerate(scripts) if (request := next(script, None))}
        while wave:
            ended, wave = self._record(wave, self._send_together), {}
            for lane, call in ended.items():
                with suppress(StopIteration):
                    wave[lane] = scripts[lane].send(call)

    def call(self, request: Request, lane: int = 0) -> TimedCall:
        """One call alone, with no pauses. Lanes count round the processes."""
        lane %= self.processes
        return self._record({lane: request}, self._send_alone)[lane]

    def play_until_killed(self, script: Script, moment: Moment | None) -> None:
        """Kill at the moment, or else after the last call, and open again. A file that never shrinks or
        goes is no reason to kill."""
        connection = self._connection
        assert isinstance(connection, RemoteConnection)
        try:
            if moment is None:
                self.play(script)
            else:
                watch = killing(connection, self._folder, moment, self._usual_seconds())
                with watch as self._killed, suppress(_Killed):
                    self.play(script)
                if moment.when in ("shrunk", "removed") and not self._killed.is_set():
                    return
        finally:
            self._killed = Event()
        with self._step(KILL):
            connection.kill()
        self._lives += 1
        with self._step(RESTART):
            connection.open(self._folder)

    def reopen(self) -> None:
        """Close every instance, and open one again."""
        with self._step("reopen"):
            self._connection.close()
            while self._peers:
                self._peers.pop().close()
            self._connection.open(self._folder)

    def _usual_seconds(self) -> float:
        """How long a change takes, which is longer than most other calls."""
        seconds = sorted(call.end - call.start for call in self.history[-8:] if call.is_acknowledged)
        return seconds[len(seconds) * 3 // 4] if seconds else 0

    def _begin(self, lane: int, request: Request) -> TimedCall:
        name = f"{self._lane_name} {lane + self._lives + 1}"
        call = TimedCall(*request, lane=name, start=time.monotonic())
        self.history.append(call)
        self._log.append(call)
        return call

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        step = self._begin(0, (name, ()))
        try:
            yield
        except RuleFailure:
            show(self.history, self.history[-3:])
            raise
        finally:
            step.end = time.monotonic()

    def _record(self, wave: _Wave, send: Callable[[_Wave], list[Timed]]) -> dict[int, TimedCall]:
        if self._killed.is_set():
            raise _Killed
        calls = {lane: self._begin(lane, request) for lane, request in wave.items()}
        try:
            endings = send(wave)
        except RuleFailure as failure:
            endings = [Timed(call.start, time.monotonic(), failure) for call in calls.values()]
        failures = list(filter(None, map(partial(_finish, self._connection.traits), calls.values(), endings)))
        if failures and self._killed.is_set():
            raise _Killed
        if failures:
            last_kill = [call for call in self.history if call.method == KILL][-1:]
            show(self.history, [*last_kill, *calls.values()])
            raise failures[0]
        return calls

    def _send_alone(self, wave: _Wave) -> list[Timed]:
        [(lane, request)] = wave.items()
        connection = self._peers[lane - 1] if lane else self._connection
        return [timed(time.monotonic(), partial(connection.call, *request))]

    def _send_together(self, wave: _Wave) -> list[Timed]:
        if not self._peers:
            return self._connection.together(list(wave.values()))
        connections = [self._connection, *self._peers]
        sends = [partial(connections[lane].together, [request]) for lane, request in wave.items()]
        return [ending for [ending] in at_once(sends)]


def _finish(traits: Traits, call: TimedCall, ending: Timed) -> RuleFailure | None:
    call.start, call.end = ending.start, ending.end
    if not isinstance(ending.outcome, Reply):
        return ending.outcome
    call.reply = ending.outcome
    try:
        call.answer = None if call.refusal else checked_answer(call.method, call.reply.answer, traits)
    except MalformedAnswer as failure:
        return failure
    return None


def spec_of(adapter: Adapter) -> AdapterSpec:
    if spec := getattr(adapter.connection, "spec", None):
        assert isinstance(spec, AdapterSpec)
        return spec
    raise Undecided("the adapter has no name by which another process could load it")


@contextmanager
def in_processes(adapter: Adapter, count: int) -> Iterator[Recorder]:
    """A recorder whose lanes are the adapter's process and others, all with its folder open."""
    with ExitStack() as stack:
        peers = [stack.enter_context(connect(spec_of(adapter))) for _ in range(count - 1)]
        if isinstance(own := adapter.connection, RemoteConnection):
            stack.callback(lambda: own.note_printed("".join(peer.take_printed() for peer in peers)))
        at_once([peer.load for peer in peers])
        for peer in peers:
            adapter.calls.append(Call("open_beside", ()))
            peer.open(adapter.workdir)
        yield Recorder(adapter, "process", peers)


@contextmanager
def killable(adapter: Adapter) -> Iterator[Recorder]:
    """A recorder that can kill. An adapter that runs inside pytest is loaded again in its own process."""
    if isinstance(adapter.connection, RemoteConnection):
        yield Recorder(adapter, "process")
        return
    with connect(spec_of(adapter)) as connection, adapter.example_on(connection):
        yield Recorder(adapter, "process")
