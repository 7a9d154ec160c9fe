"""An upgrade: the old version fills a folder, and at the first reopening the new one takes it over."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform_suite.calling import Adapter, Call, Connection, Reply
from memconform_suite.contract import FAMILIES
from memconform_suite.failures import RuleFailure, Undecided
from memconform_suite.races.recorder import spec_of
from memconform_suite.transport.opening import connect
from memconform_suite.transport.remote import RemoteConnection


class _Handover:
    def __init__(self, old: RemoteConnection, new: Connection, log: list[Call]) -> None:
        self._old, self._new, self._log = old, new, log
        self.current: Connection = old
        self.carries_nan = old.carries_nan and new.carries_nan
        self._take_features(new)

    def open(self, workdir: Path) -> None:
        self.current.open(workdir)
        self._take_features(self.current)

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        return self.current.call(method, arguments)

    def close(self) -> None:
        self.current.close()
        if self.current is self._old:
            self._old.stop()
            self.current, self._log[-1] = self._new, Call("upgrade", ())

    def destroy(self) -> None:
        self.current.destroy()

    def take_printed(self) -> str:
        return self.current.take_printed()

    def _take_features(self, connection: Connection) -> None:
        self.methods, self.durable, self.traits = connection.methods, connection.durable, connection.traits


@contextmanager
def upgrading(adapter: Adapter, family: str) -> Iterator[None]:
    """Within the block, `adapter` is the old version in a new folder, until its first `reopen()`."""
    old_spec = spec_of(adapter).written_by
    if old_spec is None:
        raise Undecided("no older version was named")
    with connect(old_spec) as old:
        handover = _Handover(old, adapter.connection, adapter.calls)
        try:
            with adapter.example_on(handover):
                if not (old.durable and old.methods.issuperset(FAMILIES[family].required)):
                    raise Undecided(f"the old version keeps no {family}")
                yield
        except RuleFailure as failure:
            if handover.current is not old:
                raise
            raise InputError(
                f"the upgrade cannot be judged, since the old version fails by itself: {failure}. "
                f"To see how, run: memconform check {old_spec.command_line()}"
            ) from None
