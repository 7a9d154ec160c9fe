"""`memconform demo`: a broken migration, its fix, and the gate."""

import shlex
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memconform.cli.output import FAILED, show

if TYPE_CHECKING:
    from memconform.parity.result import Parity

_PAGE = "report.html"
_EXPECTED_CAUSES = ["owners-merged", "page-cap", "time-shifted"]


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FOLDER]",
            help="A new folder for the demo's files. By default it is memconform-demo, "
            "with a number if that name is taken.",
        ),
    ] = None,
) -> None:
    """See a broken migration fail, and its fix pass.

    The demo copies made-up memories from a mem0 export to a LangGraph store, first with three common
    mistakes and then without them. It checks both copies with `parity`, and then runs `gate --demo`.
    It needs no network, no server and no other library.

    The exit code is 0 if each verdict is the expected one, 1 if one is not, and 2 after an error.
    """
    from memconform.demo.folder import BROKEN, SCRIPT, SOURCE, build, unused_name

    folder = folder or unused_name()
    build(folder)
    held = {
        "the broken migration must fail with its three causes": _broken_fails(folder),
        "the fixed migration must pass": _fixed_passes(folder),
        "the gate must pass": _gate_passes(),
    }
    _say(
        f"The HTML report of the broken migration is {folder.absolute() / _PAGE}",
        f"The stores and {SCRIPT} are in the same folder. To see the full output of parity, run:",
        f"  cd {shlex.quote(str(folder))} && memconform parity {SOURCE} --after {BROKEN}",
    )
    if unmet := [expected for expected, holds in held.items() if not holds]:
        show([f"Demo FAILED: {'; '.join(unmet)}"], None)
        raise typer.Exit(FAILED)
    show(["Demo PASSED: the broken migration failed, and the fixed one and the gate passed"], None)


def _broken_fails(folder: Path) -> bool:
    from memconform.base.files import write_atomically
    from memconform.demo.folder import BROKEN
    from memconform.parity.reports.html import parity_page

    _say("1. A migration from mem0 to LangGraph ended without an error. It has three mistakes.")
    result = _parity(folder, BROKEN)
    write_atomically(folder / _PAGE, parity_page(result).encode())
    causes = sorted({group.cause for group in result.standing.groups})
    return result.verdict == "failed" and causes == _EXPECTED_CAUSES


def _fixed_passes(folder: Path) -> bool:
    from memconform.demo.folder import FIXED

    _say("2. The same migration ran again, with the mistakes fixed.")
    return _parity(folder, FIXED).passed


def _parity(folder: Path, target: str) -> "Parity":
    from memconform.base.progress import no_progress
    from memconform.demo.folder import SOURCE
    from memconform.parity.job import Job
    from memconform.parity.reports.text import cause_lines

    with chdir(folder):
        result = Job([SOURCE], [target]).run(None, no_progress)
    causes = [line for group in result.standing.groups for line in cause_lines(group)]
    _say(
        f"$ memconform parity {SOURCE} --after {target}",
        *(["Causes:", *causes] if causes else []),
        f"{result.verdict.upper()}: {result.summary}",
        indent="   ",
    )
    return result


def _gate_passes() -> bool:
    from memconform.gate.bundled import demo_config
    from memconform.gate.run import run_gate

    _say("3. The gate gives CI one verdict. Here it checks a bundled corpus and memconform's own reference.")
    with demo_config() as config:
        verdict = run_gate(config)
    parts = (f"{part.name:<12} {part.status:<8} {part.summary}" for part in verdict.outcomes)
    _say("$ memconform gate --demo", *parts, verdict.headline, indent="   ")
    return verdict.status == "passed"


def _say(*lines: str, indent: str = "") -> None:
    show([*(f"{indent}{line}" for line in lines), ""], None)
