"""A session as a strip: what the legacy preview kept of its entries, in order, and what it lost, by cause."""

import codecs
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Final, cast

from rich.text import Text

from memconform.base.text import printable
from memconform.gate.reports.terminal import plain
from memconform.source_audit.deciding.sentences import defect_sentences
from memconform_suite.answers import Classification, MissingRange

# The kinds of cell, with their words for a legend.
LEGEND: Final = {
    "kept": "kept",
    "capped": "kept, some capped",
    "trimmed_head": "trimmed head",
    "incremental_offset_gap": "offset gap",
    "uncollected_tail": "uncollected tail",
    "unplaced": "unplaced",
    "damaged": "damaged transcript",
    "raw": "transcript only",
    "unknown": "no transcript",
}
# What can be imported of a session, best first, with its words for a legend.
PROSPECTS: Final = {
    "whole": "whole",
    "damaged": "from a damaged transcript",
    "preview": "only from the preview",
    "vectors": "only fragments, from vector rows",
    "gone": "certified, but the transcript is gone",
    "nothing": "nothing survives",
}
_PROSPECT_OF_CLASS = {
    "full_raw": "damaged",
    "preview_only": "preview",
    "vector_only": "vectors",
    "missing": "nothing",
}
GROUPS: Final = (
    "Certified, but the transcript is gone",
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
    is_gone: bool = False  # it is certified, but its raw is no longer there
    accepted: str | None = None  # why its loss is accepted

    @property
    def remarks(self) -> list[str]:
        return [*self.defects, f"accepted: {self.accepted}"] if self.accepted else list(self.defects)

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
            return 0 if self.is_gone else 1
        return 2 if self.ranges else 3 if self.ground == "capped" else 4

    def runs(self, width: int) -> list[tuple[str, int]]:
        """(kind, cells), filling the width. A loss fills every cell it touches, so small ones show."""
        cells = [self.ground] * width
        for gap in sorted(self.ranges, key=_length, reverse=True):  # the small ones last, on top
            first, last = gap["start"] * width // self.entries, -(-(gap["end"] + 1) * width // self.entries)
            cells[first:last] = [gap["cause"]] * (last - first)
        return [(kind, len(list(run))) for kind, run in groupby(cells)]


def sessions_by_prospect(sources: list[Classification], gone: Collection[str]) -> Counter[str]:
    def prospect(source: Classification) -> str:
        if source["confidence"] == "lossless":
            return "gone" if source["source"] in gone else "whole"
        return _PROSPECT_OF_CLASS[source["class"]]

    return Counter(map(prospect, sources))


def strips_of(
    sources: list[Classification], gone: Mapping[str, str], accepted: Mapping[str, str]
) -> list[Strip]:
    """The worst first. `gone` says what became of certified raws, and `accepted` why a loss is accepted."""
    strips = []
    for strip in map(strip_of, sources):
        if what_happened := gone.get(strip.source):
            strip = replace(strip, confidence="gone", is_gone=True, defects=(what_happened,))
        strips.append(replace(strip, accepted=accepted[strip.source]) if strip.source in accepted else strip)
    return sorted(strips, key=lambda strip: (strip.group, bool(strip.accepted), -strip.lost, strip.source))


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
    defects = tuple(defect_sentences(source))
    if not preview:
        caption = f"no preview; entries in the transcript: {entries:,}"
        return Strip(name, confidence, entries, "damaged" if defects else "raw", (), 0, caption, defects)
    ranges = () if isinstance(preview["missing_ranges"], str) else tuple(preview["missing_ranges"])
    lost = _by_cause(ranges)
    kept, capped = entries - lost.total(), preview.get("capped") or 0
    facts = [f"the preview kept {kept:,} of {entries:,}"] + [f"capped {capped:,}"] * bool(capped)
    facts += [f"lost {count:,} ({LEGEND[cause]})" for cause, count in lost.items()]
    doubled = cast(int, preview.get("doubled", 0))
    facts += [f"stored {doubled:,} again"] * bool(doubled)
    if (beyond := preview["preview_entries"] - doubled - kept) > 0:
        facts.append(f"and has {beyond:,} that the transcript lacks")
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
        "Sessions (a strip is what the legacy preview kept; a lossless transcript has it all):", "bold"
    )
    kinds: set[str] = set()
    for name, strip in shown:
        runs = strip.runs(_STRIP_WIDTH)
        kinds.update(kind for kind, _ in runs)
        label = (f" {strip.confidence:<8}  ", "green" if strip.confidence == "lossless" else "red")
        yield Text.assemble(f"  {name:<{width}}  ", *(cells(*run) for run in runs), " ", label, strip.caption)
        yield from (plain(f"{'':{width + 4}}{remark}", "dim") for remark in strip.remarks)
    if len(strips) > len(shown):
        yield plain(f"  and {len(strips) - len(shown):,} more, which the HTML report draws")
    legend = [
        Text.assemble("  ", cells(kind, 1), f" {words}") for kind, words in LEGEND.items() if kind in kinds
    ]
    yield Text().join(legend)


def _without_raw(source: Classification) -> str:
    preview, vectors = source["preview"], source["vectors"]
    if source["class"] == "preview_only" and preview:
        return f"no transcript; preview rows: {preview['preview_entries']:,}"
    if source["class"] == "vector_only" and vectors:
        return f"no transcript, no preview; vector rows: {vectors['vector_rows']:,}"
    return "nothing survives"


def _by_cause(ranges: tuple[MissingRange, ...]) -> Counter[str]:
    lost: Counter[str] = Counter()
    for gap in ranges:
        lost[gap["cause"]] += _length(gap)
    return lost


def _length(gap: MissingRange) -> int:
    return gap["end"] - gap["start"] + 1
