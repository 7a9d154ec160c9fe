"""Parity between two sources: does everybody find the same memories as before, and nobody else's?"""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.machine import collecting_seldom
from memconform.base.progress import Progress, no_progress
from memconform.base.spool import Spool
from memconform.parity.comparison import Comparison
from memconform.parity.coverage import coverage_of
from memconform.parity.finder import Finder
from memconform.parity.keys import AFTER, BEFORE
from memconform.parity.learning import learned_mapping
from memconform.parity.mapping import Pins, SideSettings
from memconform.parity.partial import doubts_about
from memconform.parity.reading import read_side
from memconform.parity.result import Parity
from memconform.parity.sampling import Sampling
from memconform.parity.searching import Earlier, LiveEarlier, Searches
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.values import unsealed
from memconform.parity.waivers import Waiver, apply_waivers
from memconform.parity.workspace import open_workspace
from memconform.rows import RowReader
from memconform.rows.dumps import DumpSource
from memconform.rows.inputs import NO_ROWS
from memconform.stores.source import Source

SERVED_TO_NOBODY = "the legacy store served none of these rows to anybody; check the dump and its format"


def parity_after(rows: RowReader, migrated: RowReader, waivers: Sequence[Waiver] = ()) -> Parity:
    """Against rows that have already been migrated."""
    pins = Pins(before=SideSettings.of(rows.mapping), after=SideSettings.of(migrated.mapping))
    return parity_between(DumpSource(rows), DumpSource(migrated), waivers, pins=pins)


@collecting_seldom()
def parity_between(
    before: Source,
    after: Source,
    waivers: Sequence[Waiver] = (),
    *,
    pins: Pins | None = None,
    sampling: Sampling | None = None,
    expect_rows: int | None = None,
    show_values: bool = False,
    progress: Progress = no_progress,
    jobs: int = 1,
) -> Parity:
    pins, sampling = pins or Pins(), sampling or Sampling()
    _require_two(before, after)
    if snapshot := before if isinstance(before, StoreSnapshot) else None:
        old = Side(snapshot.layout, snapshot.flat_rows())
        pins = replace(pins, before=pins.before.over(snapshot.settings))
    else:
        old = read_side(before, "Reading the rows before", progress, jobs)
    if not len(old):
        raise InputError(f"there are no rows before, in {before.name}, so nothing was checked")
    new = read_side(after, "Reading the rows after", progress, jobs)
    _require_two(before, after)  # some stores tell who they are only once they are read
    mapping = learned_mapping(old, new, pins, snapshot.seal if snapshot else unsealed)
    is_searched = after.searches_by is not None and sampling.searches != 0 and len(new) > 0
    with open_workspace() as workspace:
        can_search_text = is_searched and after.searches_by == "text"
        comparison = Comparison(
            workspace, (old, new), mapping, progress, can_search_text=can_search_text, show_values=show_values
        )
        warnings = doubts_about(before, len(old), comparison.served[BEFORE], expect_rows)
        # A part of the rows after can hide a leak. An empty file cannot: its rows are reported as lost.
        warnings += [doubt for doubt in after.doubts if not doubt.endswith(NO_ROWS)]
        warnings += [] if comparison.served[BEFORE] else [SERVED_TO_NOBODY]
        searches = None
        if is_searched:
            earlier: Earlier | None = snapshot
            if before.searches_by:
                earlier = LiveEarlier(Finder(before, mapping.before), comparison)
            searches = Searches(comparison, Finder(after, mapping.after), earlier, sampling, progress)
        differences = chain(comparison.differences(), searches.differences() if searches else ())
        found = apply_waivers(
            differences,
            waivers,
            comparison.served[BEFORE].total(),
            (mapping.before.owners, mapping.after.owners),
        )
        overlap = searches.overlap() if searches else None
        if sampling.cues and overlap is None and not found.standing:
            raise InputError(
                "the cues could not be asked on both sides; give stores that are searched by text"
            )
        objections = [
            *found.objections,
            *_of_owners(comparison),
            *_of_searches(comparison, searches, overlap, sampling),
        ]
        left_behind = Spool(comparison.left_behind()).settled()
        old.require_unchanged()
        new.require_unchanged()
        return Parity(
            f"the migrated rows in {after.name}",
            len(old),
            found.standing,
            found.waived,
            found.unused,
            left_behind,
            tuple(before.disagreements) if isinstance(before, DumpSource) else (),
            warnings=tuple(warnings),
            objections=tuple(objections),
            coverage=coverage_of(comparison, (before, after), searches, sampling, overlap),
        )


def _require_two(before: Source, after: Source) -> None:
    if before.identities & after.identities:
        raise InputError(f"before and after are the same store, so nothing was checked: {after.name}")


def _of_owners(comparison: Comparison) -> Iterator[str]:
    if not comparison.audience.old_kinds and comparison.mapping.before.owners.layout.levels == ():
        users = {dict(scope).get("user") for scope in comparison.served[AFTER]}
        if len(users) > 1 and not comparison.mapping.pins.after.levels:
            yield (
                f"the rows of a single user now belong to {len(users):,} users; "
                "if that is meant, name their field with --after-levels"
            )


def _of_searches(
    comparison: Comparison, searches: Searches | None, overlap: float | None, sampling: Sampling
) -> Iterator[str]:
    if comparison.vectors.are_left_to_search and not (searches and searches.rows):
        yield "the vectors are from another embedder, and no row could be searched for"
    if overlap is not None and sampling.min_overlap is not None and overlap < sampling.min_overlap:
        yield f"the cues find {overlap:.0%} of what they found; the least is {sampling.min_overlap:.0%}"
