"""The gate for people at a terminal. Everything reaches Rich as `Text`, which is never read as markup."""

import codecs
from collections.abc import Iterable, Iterator
from typing import TextIO

from rich.console import Console
from rich.text import Text

from memconform.base.text import printable
from memconform.gate.findings import Audited
from memconform.gate.reports.strips import LEGEND, strips_of
from memconform.gate.verdict import Part, Verdict
from memconform_suite.reports.terminal import print_rule
from memconform_suite.reports.text import explanation

_STATUS_STYLES = {"passed": "green", "partial": "yellow", "failed": "red"}
# Each kind has its own character too, since CI logs have no colour: (Unicode, ASCII, style).
_CELLS = {
    "kept": ("█", "#", "green"),
    "capped": ("▓", "%", "yellow"),
    "trimmed_head": ("<", "<", "magenta"),
    "incremental_offset_gap": ("x", "x", "red"),
    "uncollected_tail": (">", ">", "blue"),
    "unplaced": ("!", "!", "red"),
    "damaged": ("▒", "~", "red"),
    "raw": ("░", ":", "dim"),
    "unknown": ("?", "?", "dim"),
}
_STRIP_WIDTH, _NAME_WIDTH = 24, 36
_MOST_SESSIONS, _MOST_RULES, _MOST_LINES = 12, 2, 20


def print_verdict(verdict: Verdict, stream: TextIO) -> None:
    console = Console(file=stream, soft_wrap=True, highlight=False, markup=False, emoji=False)
    found = verdict.findings
    if found.conformance:
        # One defect fails many rules, and the smallest cases point at it best.
        failed = sorted(found.conformance.with_status("failed"), key=lambda rule: len(explanation(rule)))
        for rule in failed[:_MOST_RULES]:
            print_rule(rule, stream)
            console.print()
    paragraphs: list[Iterable[Text]] = []
    if found.parity and found.parity.failure is None:
        paragraphs += [
            [_text(heading, "bold"), *map(_text, lines)]
            for heading, *lines in found.parity.paragraphs(most=5)
        ]
    if isinstance(found.audit, Audited):
        paragraphs.append(_sessions(found.audit, codecs.lookup(console.encoding).name.startswith("utf")))
    paragraphs.append(line for part in verdict.parts for line in _part(part))
    for paragraph in paragraphs:
        console.print(Text("\n").join(paragraph), end="\n\n")
    console.print(_text(verdict.headline, f"bold {_STATUS_STYLES[verdict.status]}"))


def _sessions(audit: Audited, has_unicode: bool) -> Iterator[Text]:
    def cells(kind: str, count: int) -> tuple[str, str]:
        unicode, ascii, style = _CELLS[kind]
        return (unicode if has_unicode else ascii) * count, style

    strips = strips_of(audit.report["sources"])
    shown = [(printable(strip.source), strip) for strip in strips[:_MOST_SESSIONS]]
    width = min(max((len(name) for name, _ in shown), default=0), _NAME_WIDTH)
    yield _text(
        "Sessions (a strip is what the legacy preview kept; a lossless raw still has it all):", "bold"
    )
    kinds: set[str] = set()
    for name, strip in shown:
        runs = strip.runs(_STRIP_WIDTH)
        kinds.update(kind for kind, _ in runs)
        label = (f" {strip.confidence:<8}  ", "green" if strip.confidence == "lossless" else "red")
        yield Text.assemble(f"  {name:<{width}}  ", *(cells(*run) for run in runs), " ", label, strip.caption)
        yield from (_text(f"{'':{width + 4}}{defect}", "dim") for defect in strip.defects)
    if len(strips) > len(shown):
        yield _text(f"  and {len(strips) - len(shown):,} more, which the HTML report draws")
    legend = [
        Text.assemble("  ", cells(kind, 1), f" {words}") for kind, words in LEGEND.items() if kind in kinds
    ]
    yield Text().join(legend)
    yield from (_text(f"  note: {note}") for note in audit.notes[:_MOST_LINES])


def _part(part: Part) -> Iterator[Text]:
    status = (f"{part.status:<9}", _STATUS_STYLES[part.status])
    yield Text.assemble((f"{part.name:<13}", "bold"), status, printable(part.summary))
    for demand in part.demands:
        if demand.held and not demand.name.startswith("max_"):
            continue
        yield _text(f"{'':22}{demand.name}: {demand.message}", "dim" if demand.held else "red")
        if not demand.held and not demand.is_detailed_elsewhere:
            yield from (_text(f"{'':24}{line}") for line in demand.details[:_MOST_LINES])
            if len(demand.details) > _MOST_LINES:
                yield _text(f"{'':24}and more, which the reports list")


def _text(line: str, style: str = "") -> Text:
    return Text(printable(line), style)
