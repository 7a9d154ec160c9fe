"""A session as a strip: what the legacy preview kept of its entries, in order, and what it lost, by cause."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Final

from rich.text import Text

from memconform.base.text import printable
from memconform.gate.reports.terminal import plain
from memconform.source_audit import DEFECTS
from memconform_suite.answers import Classification, MissingRange

# The kinds of cell, with their words for a legend.
LEGEND: Final = {
    "kept": "kept",
    "capped": "kept, some capped",
    "trimmed_head": "trimmed head",
    "incremental_offset_gap": "offset gap",
    "uncollected_tail": "uncollected tail",
    "unplaced": "unplaced",
    "damaged": "damaged raw",
    "raw": "raw only",
    "unknown": "no raw",
}
GROUPS: Final = (
    "Not lossless",
    "Lossless; the preview lost entries",
    "Lossless; the preview capped entries",
    "Lossless; nothing lost or capped",
)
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
_MOST_SESSIONS = 12


@dataclass(frozen=True)
class Strip:
    source: str
    confidence: str
    entries: int  # in the raw transcript
    ground: str  # the kind of every cell that is not lost
    ranges: tuple[MissingRange, ...]
    capped: int  # the audit counts them, but does not say which they are
    caption: str
    defects: tuple[str, ...] = ()

    @property
    def lost(self) -> int:
        return sum(map(_length, self.ranges))

    @property
    def capped_share(self) -> float:
        return self.capped / (self.entries - self.lost) if self.capped else 0

    @property
    def entries_by_kind(self) -> Counter[str]:
        whole = "kept" if self.ground == "capped" else self.ground
        return _by_cause(self.ranges) + Counter(
            {whole: self.entries - self.lost - self.capped, "capped": self.capped}
        )

    @property
    def group(self) -> int:
        """Its place in `GROUPS`."""
        if self.confidence != "lossless":
            return 0
        return 1 if self.ranges else 2 if self.ground == "capped" else 3

    def runs(self, width: int) -> list[tuple[str, int]]:
        """(kind, cells), filling the width. A loss fills every cell it touches, so small ones show."""
        cells = [self.ground] * width
        for gap in sorted(self.ranges, key=_length, reverse=True):  # the small ones last, on top
            first, last = gap["start"] * width // self.entries, -(-(gap["end"] + 1) * width // self.entries)
            cells[first:last] = [gap["cause"]] * (last - first)
        return [(kind, len(list(run))) for kind, run in groupby(cells)]


def strips_of(sources: list[Classification]) -> list[Strip]:
    """The worst first."""
    return sorted(map(strip_of, sources), key=lambda strip: (strip.group, -strip.lost, strip.source))


def strip_of(source: Classification) -> Strip:
    name, confidence, raw, preview = (
        source["source"],
        source["confidence"],
        source.get("raw"),
        source["preview"],
    )
    if not raw:
        return Strip(
            name, "missing" if confidence == "none" else confidence, 0, "unknown", (), 0, _without_raw(source)
        )
    entries = raw["entries"]
    defects = tuple(DEFECTS.get(defect, defect) for defect in source.get("defects") or ())
    if not preview:
        caption = f"no preview; entries in the raw: {entries:,}"
        return Strip(name, confidence, entries, "damaged" if defects else "raw", (), 0, caption, defects)
    ranges = () if isinstance(preview["missing_ranges"], str) else tuple(preview["missing_ranges"])
    lost = _by_cause(ranges)
    kept, capped = entries - lost.total(), preview.get("capped") or 0
    facts = [f"the preview kept {kept:,} of {entries:,}"] + [f"capped {capped:,}"] * bool(capped)
    facts += [f"lost {count:,} ({LEGEND[cause]})" for cause, count in lost.items()]
    if (beyond := preview["preview_entries"] - kept) > 0:
        facts.append(f"and has {beyond:,} that the raw lacks")
    ground = "damaged" if defects else "capped" if capped else "kept" if entries else "raw"
    return Strip(name, confidence, entries, ground, ranges, capped, ", ".join(facts), defects)


def strip_lines(strips: list[Strip], encoding: str) -> Iterator[Text]:
    """The first strips and their legend, for a terminal."""
    has_unicode = codecs.lookup(encoding).name.startswith("utf")

    def cells(kind: str, count: int) -> tuple[str, str]:
        unicode, ascii, style = _CELLS[kind]
        return (unicode if has_unicode else ascii) * count, style

    shown = [(printable(strip.source), strip) for strip in strips[:_MOST_SESSIONS]]
    width = min(max((len(name) for name, _ in shown), default=0), _NAME_WIDTH)
    yield plain(
        "Sessions (a strip is what the legacy preview kept; a lossless raw still has it all):", "bold"
    )
    kinds: set[str] = set()
    for name, strip in shown:
        runs = strip.runs(_STRIP_WIDTH)
        kinds.update(kind for kind, _ in runs)
        label = (f" {strip.confidence:<8}  ", "green" if strip.confidence == "lossless" else "red")
        yield Text.assemble(f"  {name:<{width}}  ", *(cells(*run) for run in runs), " ", label, strip.caption)
        yield from (plain(f"{'':{width + 4}}{defect}", "dim") for defect in strip.defects)
    if len(strips) > len(shown):
        yield plain(f"  and {len(strips) - len(shown):,} more, which the HTML report draws")
    legend = [
        Text.assemble("  ", cells(kind, 1), f" {words}") for kind, words in LEGEND.items() if kind in kinds
    ]
    yield Text().join(legend)


def _without_raw(source: Classification) -> str:
    preview, vectors = source["preview"], source["vectors"]
    if source["class"] == "preview_only" and preview:
        return f"no raw; preview rows: {preview['preview_entries']:,}"
    if source["class"] == "vector_only" and vectors:
        return f"no raw, no preview; vector rows: {vectors['vector_rows']:,}"
    return "nothing survives"


def _by_cause(ranges: tuple[MissingRange, ...]) -> Counter[str]:
    lost: Counter[str] = Counter()
    for gap in ranges:
        lost[gap["cause"]] += _length(gap)
    return lost


def _length(gap: MissingRange) -> int:
    return gap["end"] - gap["start"] + 1
