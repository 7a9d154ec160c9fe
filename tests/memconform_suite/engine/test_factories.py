"""A factory may yield, or give a context manager."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

import pytest

from memconform_suite.calling import Adapter
from memconform_suite.failures import Crashed
from memconform_suite.transport.local import LocalConnection
from tests.memconform_suite.engine.adapters import Correct


def generator(workdir, log):
    log.append("up")
    yield Correct(workdir)
    log.append("down")


async def async_generator(workdir, log):
    log.append("up")
    task = asyncio.current_task()
    yield Correct(workdir)
    await asyncio.sleep(0)
    log.append("down" if task is asyncio.current_task() else "left in another task")


class Manager:
    def __init__(self, workdir, log):
        self.inner = contextmanager(generator)(workdir, log)

    def __enter__(self):
        return self.inner.__enter__()

    def __exit__(self, *error):
        return self.inner.__exit__(*error)


@pytest.mark.parametrize(
    "factory",
    [generator, async_generator, contextmanager(generator), asynccontextmanager(async_generator), Manager],
)
def test_it_cleans_up_after_each_instance(factory):
    log = []
    connection = LocalConnection(lambda workdir: factory(workdir, log))
    adapter = Adapter(connection)
    with adapter.example():
        assert adapter.call("admit", [])["admitted"] == [] and log == ["up"]
        adapter.reopen()
    connection.stop()
    assert log == ["up", "down"] * 2


async def fails_before(workdir):
    raise ConnectionError("no server")
    yield


async def fails_after(workdir):
    yield Correct(workdir)
    raise ConnectionError("no server")


@pytest.mark.parametrize("factory", [fails_before, fails_after])
def test_its_errors_are_the_adapters_crashes(factory):
    connection = LocalConnection(factory)
    with pytest.raises(Crashed, match="raised ConnectionError: no server"), Adapter(connection).example():
        pass
    connection.stop()
