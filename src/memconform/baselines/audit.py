"""What an implementation makes of a list of observations."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_bytes
from memconform.baselines.asking import BaselineFailed, ask, attempt, failures_about
from memconform.baselines.digests import digest
from memconform.baselines.stored import Result
from memconform.source_audit import LegacyLimits, Refused
from memconform.source_audit.observation_list import read_observation_mappings
from memconform_suite.calling import Adapter, Refusal

BATCH_SOURCES = 50
BATCH_BYTES = 8 * MIB
LARGEST_RAW = 1024 * MIB  # an adapter is sent a raw whole

_WITH_RAW = {
    "preview": ("preview_entries", "capped", "diverged", "missing_ranges"),
    "vectors": ("vector_rows", "renumbered", "orphans", "turns_without_vector"),
}
_WITHOUT_RAW = {
    "preview": ("preview_entries", "possibly_capped", "possibly_trimmed", "missing_ranges"),
    "vectors": ("vector_rows", "preview_chars"),
}


def audit_results(file: Path, adapter: Adapter, *, allow_outside: bool) -> list[Result]:
    """Each source's classification and certificate, sorted by source."""
    try:
        observations = read_observation_mappings(file, allow_outside=allow_outside)
    except InputError:
        raise
    except Refused as refusal:
        raise BaselineFailed(f"{refusal} ({file.name})") from None
    results: dict[str, Result] = {}
    for batch in _batches(observations):
        for result in _audited(batch, adapter, file.name):
            if results.setdefault(result["source"], result) is not result:
                raise BaselineFailed(f"duplicate_source: {file.name} lists {result['source']} twice")
    return [results[source] for source in sorted(results)]


def _batches(observations: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """Adapters take a raw as bytes, so only a few files are in memory at a time."""
    batch, size = [], 0
    for observation in observations:
        if isinstance(path := observation.get("raw"), Path):
            observation = {**observation, "raw": read_bytes(path, LARGEST_RAW)}
            size += len(observation["raw"])
        batch.append(observation)
        if len(batch) == BATCH_SOURCES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _audited(batch: Sequence[Mapping[str, Any]], adapter: Adapter, file: str) -> Iterator[Result]:
    with failures_about(file):
        adapter.start_over()
    ask(adapter, file, "run", batch, 1)
    reported = {found["source"]: _classified(found) for found in ask(adapter, file, "report")["sources"]}
    for observation in batch:
        source = observation["source"]
        subject = f"{file}, source {source}"
        classified = _classified(ask(adapter, subject, "audit_source", observation, asdict(LegacyLimits())))
        result = {"source": source, **classified}
        result["certificate"] = _certificate(attempt(adapter, subject, "certify", source), classified)
        result["input"] = digest(
            [observation.get(key) or None for key in ("preview", "vectors", "collected_bytes")]
        )
        if reported.get(source) != classified:
            result["report_disagrees"] = reported.get(source, "it lacks the source")
        yield result


def _classified(answer: Mapping[str, Any]) -> Result:
    """Only the fields of the contract, in one order, so that an adapter's extras never reach the file."""
    result = {key: answer[key] for key in ("class", "confidence", "raw_sha256")}
    result["raw"] = answer.get("raw") and dict(sorted(answer["raw"].items()))
    for block, keys in (_WITH_RAW if result["raw"] else _WITHOUT_RAW).items():
        result[block] = answer[block] and {key: answer[block].get(key) for key in keys}
    result["defects"] = [_defect(defect) for defect in answer.get("defects") or ()]
    return result | {key: answer[key] for key in ("preview_sha256", "vectors_sha256")}


def _defect(defect: Any) -> str:
    """A code is kept. Anything else is the adapter's own wording, and might quote the transcript."""
    return defect if isinstance(defect, str) and re.fullmatch("[a-z]+(_[a-z]+)+", defect) else digest(defect)


def _certificate(answer: Any, classified: Result) -> str:
    if isinstance(answer, Refusal):
        return answer.error_class
    label: str = answer["label"]
    return label if answer["raw_sha256"] == classified["raw_sha256"] else f"{label}, for another hash"
