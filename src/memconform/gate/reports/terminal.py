"""The gate for people at a terminal. Everything reaches Rich as `Text`, which is never read as markup."""

from collections.abc import Iterable, Iterator
from typing import TextIO

from rich.console import Console
from rich.text import Text

from memconform.base.text import printable
from memconform.gate.part import Outcome
from memconform.gate.verdict import Verdict

_STATUS_STYLES = {"passed": "green", "partial": "yellow", "undecided": "cyan", "failed": "red"}
_MOST_LINES = 20


def print_verdict(verdict: Verdict, stream: TextIO) -> None:
    console = Console(file=stream, soft_wrap=True, highlight=False, markup=False, emoji=False)
    for outcome in verdict.outcomes:
        if outcome.result:
            outcome.result.print_detail(console)
    for heading, *lines in verdict.questions.paragraphs():
        print_paragraph(console, [plain(heading, "bold"), *map(plain, lines)])
    print_paragraph(console, (line for outcome in verdict.outcomes for line in _lines(outcome)))
    if verdict.reference_note:
        console.print(plain(verdict.reference_note, "bold yellow"))
    console.print(plain(verdict.headline, f"bold {_STATUS_STYLES[verdict.status]}"))


def print_paragraph(console: Console, lines: Iterable[Text]) -> None:
    console.print(Text("\n").join(lines), end="\n\n")


def plain(line: str, style: str = "") -> Text:
    return Text(printable(line), style)


def _lines(outcome: Outcome) -> Iterator[Text]:
    status = (f"{outcome.status:<8} ", _STATUS_STYLES[outcome.status])
    yield Text.assemble((f"{outcome.name:<12} ", "bold"), status, printable(outcome.summary))
    for demand in outcome.demands:
        if demand.is_limit or not demand.held:
            yield plain(f"{'':22}{demand.name}: {demand.message}", "dim" if demand.held else "red")
        if not demand.held and not demand.is_drawn:
            yield from (plain(f"{'':24}{line}") for line in demand.details[:_MOST_LINES])
            if len(demand.details) > _MOST_LINES:
                yield plain(f"{'':24}and more, which the reports list")
