"""Starting an adapter, and learning what it offers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from memconform.base.errors import InputError
from memconform_suite.calling import Adapter, Connection
from memconform_suite.failures import Crashed, RuleFailure
from memconform_suite.transport.command import ExecConnection
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.remote import RemoteConnection, WorkerConnection
from memconform_suite.transport.spec import AdapterSpec


@contextmanager
def connect(spec: AdapterSpec) -> Iterator[RemoteConnection]:
    """A connection whose process starts on first use, and ends with the block."""
    connection = WorkerConnection(spec) if spec.command is None else ExecConnection(spec)
    try:
        yield connection
    finally:
        connection.stop()


@contextmanager
def open_adapter(spec: AdapterSpec, *, needs: tuple[str, ...] = ()) -> Iterator[Adapter]:
    """An instance in its own process and an empty folder, for use outside rules.

    Raises `InputError` if it does not load or lacks a method in `needs`. A call may raise a `RuleFailure`.
    """
    with connect(spec) as connection, ExitStack() as stack:
        adapter = Adapter(connection)
        with explaining_load_failure(spec.name, connection):
            stack.enter_context(adapter.example())
        if absent := [method for method in needs if not adapter.has(method)]:
            raise InputError(f"the adapter {spec.name} has no {', '.join(absent)}")
        yield adapter


def features_of(name: str, connection: RemoteConnection | LocalConnection) -> frozenset[str]:
    """The adapter's methods and promises, and "durable" if it is. Raises `InputError` if it does not load."""
    with explaining_load_failure(name, connection), Adapter(connection).example():
        return features_in(connection)


def features_in(connection: Connection) -> frozenset[str]:
    """As `features_of`, for a connection that has been opened before."""
    return connection.methods | connection.traits.promises | ({"durable"} if connection.durable else set())


@contextmanager
def explaining_load_failure(name: str, connection: Connection | None = None) -> Iterator[None]:
    try:
        yield
    except RuleFailure as failure:
        parts = [f"cannot load the adapter {name}: {failure}"]
        if isinstance(failure, Crashed) and failure.traceback:
            parts.append(failure.traceback.rstrip())
        if connection and (printed := connection.take_printed().rstrip()):
            parts.append(f"It printed:\n{printed}")
        raise InputError("\n".join(parts)) from None
