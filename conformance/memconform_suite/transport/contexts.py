"""A factory may yield its adapter, or give a context manager, and clean up afterwards."""

import asyncio
import inspect
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    ExitStack,
    asynccontextmanager,
    contextmanager,
)
from typing import Any


def as_context(made: Any) -> Any:
    """The context manager that this is or stands for, or None."""
    if inspect.isgenerator(made):
        return contextmanager(lambda: made)()
    if inspect.isasyncgen(made):
        return asynccontextmanager(lambda: made)()
    return made if isinstance(made, AbstractContextManager | AbstractAsyncContextManager) else None


def enter(context: Any, entered: ExitStack, runner: asyncio.Runner) -> Any:
    if isinstance(context, AbstractContextManager):
        return entered.enter_context(context)
    loop = runner.get_loop()
    value, may_leave = loop.create_future(), asyncio.Event()

    async def hold() -> None:  # one task enters and leaves, as anyio's cancel scopes demand
        async with context as given:
            value.set_result(given)
            await may_leave.wait()

    task = loop.create_task(hold())
    loop.run_until_complete(asyncio.wait([value, task], return_when=asyncio.FIRST_COMPLETED))
    if task.done():
        task.result()  # raises what the factory raised
    entered.callback(loop.run_until_complete, task)
    entered.callback(may_leave.set)
    return value.result()
