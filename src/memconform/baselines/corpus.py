"""Recording a corpus's baselines, and comparing with them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.files import write_atomically
from memconform.base.overwriting import require_no_stored_record
from memconform.base.spool import Spool
from memconform.baselines.admission import admission_results
from memconform.baselines.asking import failures_about
from memconform.baselines.audit import audit_results
from memconform.baselines.differences import Difference, differences
from memconform.baselines.layout import (
    baseline_path,
    corpus_files,
    family_of,
    orphaned_baselines,
    other_data_files,
)
from memconform.baselines.stored import FORMAT, Baseline, Result, read_baseline, require_not_newer
from memconform.reference import ReferenceAdapter
from memconform.rows import RowMapping
from memconform_suite.calling import Adapter
from memconform_suite.contract import FAMILIES
from memconform_suite.transport.local import LocalConnection

# An adapter that is open, an adapter's factory, or None for the reference.
Implementation = Adapter | Callable[[Path], Any] | None


@dataclass(frozen=True)
class Comparison:
    compared: int  # rows and sources
    differences: Sequence[Difference]  # a tuple, or on disk
    skipped: tuple[str, ...]  # files of a family that the adapter does not have

    @property
    def passed(self) -> bool:
        return not self.differences

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "compared": self.compared,
            "skipped": list(self.skipped),
            "differences": [difference.to_json() for difference in self.differences],
        }


@dataclass(frozen=True)
class Recording:
    written: dict[Path, Baseline]
    removed: tuple[Path, ...]
    left_out: tuple[Path, ...]
    skipped: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        written = [
            {"snapshot": str(path), "family": baseline.family, "results": len(baseline.results)}
            for path, baseline in self.written.items()
        ]
        return {
            "written": written,
            "removed": list(map(str, self.removed)),
            "left_out": list(map(str, self.left_out)),
            "skipped": list(self.skipped),
        }


def take_baseline(
    file: str | PathLike[str],
    adapter: Implementation = None,
    *,
    mapping: RowMapping | None = None,
    allow_outside: bool = False,
) -> Baseline:
    """The results for one file of a corpus, as they are now."""
    file = Path(file)
    with _opened(adapter) as opened:
        _covered([file], opened)
        return Baseline(family_of(file), list(_results(file, opened, mapping, allow_outside)))


def record_corpus(
    corpus: Path,
    adapter: Implementation = None,
    *,
    mapping: RowMapping | None = None,
    allow_outside: bool = False,
) -> Recording:
    """Every baseline is taken before the first is written, so a failure leaves the old ones."""
    files, orphans = corpus_files(corpus), orphaned_baselines(corpus)
    for path in (*map(baseline_path, files), *orphans):
        require_no_stored_record(path, f"the snapshot {path}", but=FORMAT)
        require_not_newer(path)
    taken, spool = {}, Spool[Result]()
    with _opened(adapter) as opened:
        covered, skipped = _covered(files, opened)
        for file in covered:
            results = spool.kept(_results(file, opened, mapping, allow_outside))
            taken[baseline_path(file)] = Baseline(family_of(file), results)
    if not any(baseline.results for baseline in taken.values()):
        raise InputError(f"nothing to record: there is no result for any row or source of {corpus}")
    for path, baseline in taken.items():
        write_atomically(path, map(str.encode, baseline.pieces()), private=True)
    for path in orphans:
        path.unlink()
    return Recording(taken, tuple(orphans), tuple(other_data_files(corpus, files)), skipped)


def compare_corpus(
    corpus: Path,
    adapter: Implementation = None,
    *,
    exact: bool = False,
    mapping: RowMapping | None = None,
    allow_outside: bool = False,
) -> Comparison:
    """`exact` also compares the values that the contract leaves open, such as the wording of reasons."""
    files, orphans = corpus_files(corpus), orphaned_baselines(corpus)
    spool = Spool[Result]()
    recorded = {
        file: read_baseline(baseline_path(file), spool) for file in files if baseline_path(file).exists()
    }
    if not recorded and not orphans:
        raise InputError(f"{corpus} has no snapshots yet; make them with `memconform snapshot record`")
    found = Spool(
        Difference(path.name, "the snapshot", "its file is gone from the corpus") for path in orphans
    )
    compared = 0
    with _opened(adapter) as opened:
        covered, skipped = _covered(files, opened)
        for file in covered:
            if file not in recorded:
                found.append(Difference(file.name, "the file", "has no snapshot"))
                continue
            now = Baseline(family_of(file), spool.kept(_results(file, opened, mapping, allow_outside)))
            compared += len(now.results)
            found.extend(differences(file.name, recorded[file], now, exact=exact))
    if not compared and not found:
        raise InputError(f"nothing to compare: there is no result for any row or source of {corpus}")
    return Comparison(compared, found.settled(), skipped)


def _results(
    file: Path, adapter: Adapter, mapping: RowMapping | None, allow_outside: bool
) -> Iterable[Result]:
    if family_of(file) == "audit":
        return audit_results(file, adapter, allow_outside=allow_outside)
    return admission_results(file, adapter, mapping)


@contextmanager
def _opened(implementation: Implementation) -> Iterator[Adapter]:
    if isinstance(implementation, Adapter):
        yield implementation
        return
    adapter = Adapter(LocalConnection(implementation or ReferenceAdapter))
    with failures_about("the adapter"), adapter.example():
        yield adapter


def _covered(files: Sequence[Path], adapter: Adapter) -> tuple[list[Path], tuple[str, ...]]:
    """The files whose family the adapter has, and the names of the others."""
    families = dict.fromkeys(map(family_of, files))
    absent = set()
    for family in families:
        required = FAMILIES[family].required
        lacking = [method for method in required if not adapter.has(method)]
        if len(lacking) == len(required):
            absent.add(family)
        elif lacking:
            raise InputError(
                f"the adapter has only part of the {family} family: it lacks {', '.join(lacking)}"
            )
    if len(absent) == len(families):
        raise InputError(f"nothing to snapshot: the adapter has no {' and no '.join(families)} family")
    skipped = tuple(file.name for file in files if family_of(file) in absent)
    return [file for file in files if file.name not in skipped], skipped
