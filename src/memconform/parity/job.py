"""One parity check as the command line and the gate's config describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.parity.comparison import Options
from memconform.parity.mapping import Pins, SideSettings
from memconform.parity.opening import open_side, open_source
from memconform.parity.result import Parity
from memconform.parity.rollout.repair import RepairList
from memconform.parity.rollout.run import ParityRun, ask_for_live
from memconform.parity.sampling import Sampling
from memconform.parity.through_adapter import parity_through
from memconform.parity.waivers import Waiver
from memconform.rows import RowReader
from memconform.rows.dumps import DumpSource
from memconform.rows.text import STDIN
from memconform.stores.places import StoreChanged
from memconform_suite.calling import Adapter


@dataclass(frozen=True)
class Job:
    before: Sequence[str]
    after: Sequence[str] = ()  # none: the rows are migrated here
    waivers: Sequence[Waiver] = ()
    pins: Pins = field(default_factory=Pins)
    sampling: Sampling = field(default_factory=Sampling)
    expect_rows: int | None = None
    show_values: bool = False
    family: str | None = None
    settle: float | None = None  # the stores are in use, and a row may differ for so many seconds
    recheck: RepairList | None = None
    lists_repairs: bool = False

    def __post_init__(self) -> None:
        if [*self.before, *self.after].count(STDIN) > 1:
            raise InputError("stdin can be read only once")
        if self.after and set(self.before) == set(self.after):
            # Opened twice, a store in memory would be two, and a locked one would give another error.
            raise InputError("before and after are the same store, so nothing was checked")
        if self.settle is not None and STDIN in (*self.before, *self.after):
            raise InputError("--live reads both sides again, and stdin can be read only once")
        if not self.after and (self.settle is not None or self.recheck or self.lists_repairs):
            raise InputError("--live, --repair and --recheck need --after")
        readable = replace(
            SideSettings.of(self.pins.before.to_mapping()), rows_at=(), ignore=self.pins.before.ignore
        )
        has_more = self.pins != Pins(before=readable, expect_rows=self.pins.expect_rows)
        if not self.after and (has_more or self.sampling != Sampling()):
            raise InputError("these options compare two stores; name the new one with --after")

    def run(self, adapter: Adapter | None, progress: Progress) -> Parity:
        mapping = self.pins.before.to_mapping()
        expect_rows = self.pins.expect_rows if self.expect_rows is None else self.expect_rows
        if self.after:
            names_rows = bool(self.lists_repairs or self.recheck or self.settle is not None)
            return self._between(Options(self.sampling, expect_rows, self.show_values, progress, names_rows))
        with open_source(self.before, mapping) as before:
            if not isinstance(before, DumpSource):
                raise InputError(f"{before.name} needs a store to compare with; name that with --after")
        return parity_through(
            RowReader(*self.before, mapping=mapping),
            adapter,
            self.waivers,
            family=self.family,
            expect_rows=expect_rows,
            show_values=self.show_values,
            progress=progress,
        )

    def _between(self, options: Options) -> Parity:
        is_busy = self.settle is not None
        try:
            with (
                open_side(self.before, self.pins.before.to_mapping(), is_busy=is_busy) as before,
                open_side(self.after, self.pins.after.to_mapping(), is_busy=is_busy) as after,
            ):
                return ParityRun((before, after), self.pins, self.waivers, options).parity(
                    self.recheck, self.settle
                )
        except StoreChanged as change:
            if is_busy:
                raise InputError(
                    f"{change.name} cannot be copied while it is written to; give its server or its object"
                ) from None
            return ask_for_live(change)
