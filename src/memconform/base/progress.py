"""Telling people how far a long task has come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from memconform.base.text import printable

# Called with what is being done, how many are done, and the total if it is known.
Progress = Callable[[str, int, int | None], None]

_SECONDS_BETWEEN_DRAWINGS, _SECONDS_BETWEEN_LOG_LINES = 0.1, 5.0


def no_progress(what: str, done: int, total: int | None) -> None:
    pass


@contextmanager
def showing_progress(stream: TextIO, *, log_ends: bool = False) -> Iterator[Progress]:
    """A bar at a terminal, and a line now and then in a log. It starts no thread, so a caller may fork.

    With `log_ends`, a log also gets a line as each task is finished.
    """
    if not stream.isatty():
        yield _every(
            _SECONDS_BETWEEN_LOG_LINES, lambda *state: print(_line(*state), file=stream, flush=True), log_ends
        )
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(file=stream),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)

        def draw(what: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total  # `update` cannot make a total unknown again
            bar.update(task, description=_line(what, done, total), completed=done, refresh=True)

        yield _every(_SECONDS_BETWEEN_DRAWINGS, draw, at_end=True)


def _line(what: str, done: int, total: int | None) -> str:
    return printable(f"{what}: {done:,}{' so far' if total is None else f' of {total:,}'}")


def _every(seconds: float, show: Progress, at_end: bool) -> Progress:
    shown_at = time.monotonic()

    def throttled(what: str, done: int, total: int | None) -> None:
        nonlocal shown_at
        if (at_end and done == total) or time.monotonic() - shown_at >= seconds:
            show(what, done, total)
            shown_at = time.monotonic()

    return throttled
