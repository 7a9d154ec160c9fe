"""The audit's results, as lines for people."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from memconform.base.text import counted
from memconform.source_audit import DEFECTS
from memconform.source_audit.deciding.classification import (
    CLASSES,
    FULL_RAW,
    LOSSLESS,
    PREVIEW_ONLY,
    VECTOR_ONLY,
)
from memconform.source_audit.deciding.reruns import OUTCOMES
from memconform.source_audit.state_file import RunResult

_NAMED_IN_A_SUMMARY = 10
_RANGES_ON_A_LINE = 5


def run_lines(result: RunResult) -> Iterator[str]:
    outcomes = Counter(found["outcome"] for found in result.outcomes.values())
    done = ", ".join(f"{outcomes[outcome]:,} {outcome}" for outcome in OUTCOMES if outcomes[outcome])
    yield f"Audited {counted(len(result.outcomes), 'source')}{': ' if done else ''}{done}."
    sources = [held.classification for held in result.audit.record().sources]
    yield from _totals(result.audit.revision, sources)
    accused = [found for found in sources if "defects" in found and found["source"] in result.outcomes]
    if accused:
        yield "Raw files with evidence of loss:"
        yield from (f"  {found['source']}: {_defects(found)}" for found in accused[:_NAMED_IN_A_SUMMARY])
    if len(accused) > _NAMED_IN_A_SUMMARY:
        yield f"  and {len(accused) - _NAMED_IN_A_SUMMARY:,} more; `memconform audit report` lists them all"
    if result.evidence_file is not None:
        yield f"Evidence: {result.evidence_file}"


def report_lines(report: Mapping[str, Any]) -> Iterator[str]:
    for found in report["sources"]:
        yield f"{found['source']}: {found['class']}, {found['confidence']}"
        details = _measured(found) if found["class"] == FULL_RAW else _estimated(found)
        yield from (f"  {detail}" for detail in details)
    if report["sources"]:
        yield ""
    yield from _totals(report["revision"], report["sources"])


def _totals(revision: int, sources: list[dict[str, Any]]) -> Iterator[str]:
    classes = Counter(found["class"] for found in sources)
    lossless = sum(found["confidence"] == LOSSLESS for found in sources)
    notes = {
        FULL_RAW: f"{lossless:,} lossless, {classes[FULL_RAW] - lossless:,} lossy",
        PREVIEW_ONLY: "lossy",
        VECTOR_ONLY: "fragments",
    }
    yield f"The record is at revision {revision}, with {counted(len(sources), 'source')}:"
    for name in CLASSES:
        yield f"  {name:<13}{classes[name]:>8,}  {notes.get(name, '') if classes[name] else ''}".rstrip()


def _measured(found: Mapping[str, Any]) -> Iterator[str]:
    raw, preview, vectors = found["raw"], found["preview"], found["vectors"]
    if "defects" in found:
        yield f"loss: {_defects(found)}"
    sizes = f"{counted(raw['entries'], 'entry', 'entries')}, {counted(raw['turns'], 'turn')}"
    yield f"raw: {sizes}{_any_of(unparsed_lines=raw['unparsed_lines'])}"
    if preview:
        damage = _any_of(capped=preview["capped"], diverged=preview["diverged"])
        damage += _lacks(preview["missing_ranges"])
        yield f"preview: {counted(preview['preview_entries'], 'row')}{damage}"
    if vectors:
        damage = _any_of(
            renumbered=len(vectors["renumbered"]),
            orphaned=vectors["orphans"],
            turns_without_one=vectors["turns_without_vector"],
        )
        yield f"vectors: {counted(vectors['vector_rows'], 'row')}{damage}"


def _estimated(found: Mapping[str, Any]) -> Iterator[str]:
    preview, vectors = found["preview"], found["vectors"]
    if preview["preview_entries"]:
        doubts = _any_of(possibly_capped=preview["possibly_capped"])
        trimmed = ", possibly trimmed" if preview["possibly_trimmed"] else ""
        yield f"preview: {counted(preview['preview_entries'], 'row')}{doubts}{trimmed}"
    if vectors["vector_rows"]:
        yield f"vectors: {counted(vectors['vector_rows'], 'row')}"


def _defects(found: Mapping[str, Any]) -> str:
    sentences = {code: DEFECTS.get(code, code) for code in found["defects"]}
    if first := found.get("first_unparsed"):
        sentences["unparsed_line"] = f"line {first['line']} is {first['reason']}"
    return "; ".join(sentences.values())


def _lacks(ranges: list[dict[str, Any]]) -> str:
    shown = [
        f"{gap['start']}{'' if gap['start'] == gap['end'] else -gap['end']} ({gap['cause']})"
        for gap in ranges[:_RANGES_ON_A_LINE]
    ]
    if len(ranges) > len(shown):
        shown.append(f"and {counted(len(ranges) - len(shown), 'more range')}")
    lacking = counted(sum(gap["end"] - gap["start"] + 1 for gap in ranges), "entry", "entries")
    return f"; lacks {lacking}, at {', '.join(shown)}" if shown else ""


def _any_of(**counts: int) -> str:
    named = ((name.replace("s_", "_").removesuffix("s") if n == 1 else name, n) for name, n in counts.items())
    return "".join(f", {count:,} {name.replace('_', ' ')}" for name, count in named if count)
