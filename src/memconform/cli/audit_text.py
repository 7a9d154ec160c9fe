"""The audit's results, as lines for people."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import Any

from memconform.base.text import counted
from memconform.source_audit.deciding.classification import (
    CLASSES,
    FULL_RAW,
    LOSSLESS,
    PREVIEW_ONLY,
    VECTOR_ONLY,
)
from memconform.source_audit.deciding.reruns import OUTCOMES
from memconform.source_audit.deciding.sentences import (
    count_hollow,
    defect_sentences,
    lines_of_notes,
    note_sentences,
)
from memconform.source_audit.state_file import RunResult

_NAMED_IN_A_SUMMARY = 10
_RANGES_ON_A_LINE = 5


def run_lines(result: RunResult) -> Iterator[str]:
    outcomes = Counter(found["outcome"] for found in result.outcomes.values())
    done = ", ".join(f"{outcomes[outcome]:,} {outcome}" for outcome in OUTCOMES if outcomes[outcome])
    yield f"Audited {counted(len(result.outcomes), 'source')}{': ' if done else ''}{done}."
    sources = [held.classification for held in result.audit.record().sources]
    yield from _totals(result.audit.revision, sources)
    seen = [found for found in sources if _is_affected(found, result.outcomes)]
    losses = [
        f"{found['source']}: {'; '.join(defect_sentences(found))}" for found in seen if "defects" in found
    ]
    yield from _listed("Transcripts with evidence of loss:", losses)
    yield from _listed("Notes:", lines_of_notes(seen))
    if result.evidence_file is not None:
        yield f"Evidence: {result.evidence_file}"


def _is_affected(found: Mapping[str, Any], observed: Container[str]) -> bool:
    """A source that this run did not name may have lost entries to one that it did."""
    others = [other["session"] for other in found.get("misplaced", ())]
    return any(name in observed for name in (found["source"], *others))


def _listed(heading: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield heading
        yield from (f"  {line}" for line in lines[:_NAMED_IN_A_SUMMARY])
    if len(lines) > _NAMED_IN_A_SUMMARY:
        yield f"  and {len(lines) - _NAMED_IN_A_SUMMARY:,} more; `memconform audit report` lists them all"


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
    hollow = count_hollow(sources)
    of_which = f" ({hollow:,} with no entry)" if hollow else ""
    notes = {
        FULL_RAW: f"{lossless:,} lossless{of_which}, {classes[FULL_RAW] - lossless:,} lossy",
        PREVIEW_ONLY: "lossy",
        VECTOR_ONLY: "fragments",
    }
    yield f"The record is at revision {revision}, with {counted(len(sources), 'source')}:"
    for name in CLASSES:
        yield f"  {name:<13}{classes[name]:>8,}  {notes.get(name, '') if classes[name] else ''}".rstrip()


def _measured(found: Mapping[str, Any]) -> Iterator[str]:
    raw, preview, vectors = found["raw"], found["preview"], found["vectors"]
    if "defects" in found:
        yield f"loss: {'; '.join(defect_sentences(found))}"
    sizes = f"{counted(raw['entries'], 'entry', 'entries')}, {counted(raw['turns'], 'turn')}"
    yield f"raw: {sizes}{_any_of(unparsed_lines=raw['unparsed_lines'])}"
    if preview:
        damage = _any_of(
            capped=preview["capped"], diverged=preview["diverged"], doubled=preview.get("doubled", 0)
        )
        damage += _lacks(preview["missing_ranges"])
        yield f"preview: {counted(preview['preview_entries'], 'row')}{damage}"
    if vectors:
        damage = _any_of(
            renumbered=len(vectors["renumbered"]),
            orphaned=vectors["orphans"],
            turns_without_one=vectors["turns_without_vector"],
        )
        yield f"vectors: {counted(vectors['vector_rows'], 'row')}{damage}"
    yield from (f"note: {sentence}" for sentence in note_sentences(found))


def _estimated(found: Mapping[str, Any]) -> Iterator[str]:
    preview, vectors = found["preview"], found["vectors"]
    if preview["preview_entries"]:
        doubts = _any_of(possibly_capped=preview["possibly_capped"])
        trimmed = ", possibly trimmed" if preview["possibly_trimmed"] else ""
        yield f"preview: {counted(preview['preview_entries'], 'row')}{doubts}{trimmed}"
    if vectors["vector_rows"]:
        yield f"vectors: {counted(vectors['vector_rows'], 'row')}"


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
