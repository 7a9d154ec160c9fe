"""One parity check as the command line and the gate's config describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.parity.compare import parity_between
from memconform.parity.mapping import Pins, SideSettings
from memconform.parity.opening import open_source
from memconform.parity.result import Parity
from memconform.parity.sampling import Sampling
from memconform.parity.through import parity_through
from memconform.parity.waivers import Waiver
from memconform.rows import RowReader
from memconform.rows.dumps import DumpSource
from memconform.rows.text import STDIN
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

    def __post_init__(self) -> None:
        if [*self.before, *self.after].count(STDIN) > 1:
            raise InputError("stdin can be read only once")
        if self.after and set(self.before) == set(self.after):
            # Opened twice, a store in memory would be two, and a locked one would give another error.
            raise InputError("before and after are the same store, so nothing was checked")
        readable = replace(
            SideSettings.of(self.pins.before.to_mapping()), rows_at=(), ignore=self.pins.before.ignore
        )
        has_more = self.pins != Pins(before=readable, expect_rows=self.pins.expect_rows)
        if not self.after and (has_more or self.sampling != Sampling()):
            raise InputError("the rows after, their mapping, queries and searches need --after")

    def run(self, adapter: Adapter | None, progress: Progress) -> Parity:
        mapping = self.pins.before.to_mapping()
        expect_rows = self.pins.expect_rows if self.expect_rows is None else self.expect_rows
        with open_source(self.before, mapping) as before:
            if self.after:
                with open_source(self.after, self.pins.after.to_mapping()) as after:
                    return parity_between(
                        before,
                        after,
                        self.waivers,
                        pins=self.pins,
                        sampling=self.sampling,
                        expect_rows=expect_rows,
                        show_values=self.show_values,
                        progress=progress,
                    )
            if not isinstance(before, DumpSource):
                raise InputError(f"name the store to compare {before.name} with, as --after")
        return parity_through(
            RowReader(*self.before, mapping=mapping),
            adapter,
            self.waivers,
            family=self.family,
            expect_rows=expect_rows,
            show_values=self.show_values,
            progress=progress,
        )
