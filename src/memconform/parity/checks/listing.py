"""Whether the rows of each side are their whole store."""

from collections.abc import Iterator, Mapping

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.causes.owners import by_root
from memconform.parity.checks.check import Check, Lines
from memconform.parity.mapping import BEFORE
from memconform.rows.inputs import NO_ROWS
from memconform.stores.source import Scope, Source

_IF_ALL = "If these are all, say so with --expect-rows."


class ListingCheck(Check):
    def warnings(self) -> Iterator[str]:
        (before, after), served = self.comparison.sources, self.comparison.served[BEFORE]
        yield from doubts_about(before, served, self.comparison.options.expect_rows)
        # A part of the rows after can hide a leak. An empty file cannot: its rows are reported as lost.
        yield from (doubt for doubt in after.doubts if not doubt.endswith(NO_ROWS))
        if not served:
            yield "the old store served none of these rows to anybody; check the dump and its format"

    def coverage(self) -> Lines:
        sources = dict(zip(("before", "after"), self.comparison.sources, strict=True))
        if words := [word for word, source in sources.items() if source.counted is not None]:
            yield f"the number of rows {' and '.join(words)}, against the store's own count"


def doubts_about(source: Source, by_scope: Mapping[Scope, int], expected: int | None) -> list[str]:
    # A snapshot keeps the doubts that it was taken with.
    doubts = [doubt for doubt in source.doubts if expected is None or not doubt.endswith(_IF_ALL)]
    layout = source.layout
    pages = [page for page in (layout.page_size, layout.older_page_size) if page]
    if (
        source.counted is not None
        or expected is not None
        or max(by_scope.values(), default=0) > max([0, *pages])
    ):
        return doubts
    for counts in (by_root(by_scope), by_scope, {(): sum(by_scope.values())}):
        page = max(counts.values(), default=0)
        if page in pages and 2 * (full := sum(count == page for count in counts.values())) >= len(counts):
            who = "every owner has" if full == len(counts) else f"{full:,} of {len(counts):,} owners have"
            doubts.append(
                f"{source.name}: {'it has' if () in counts else who} exactly {page} rows, "
                f"{layout.name}'s default page. "
                f"Export all pages, or read the store itself. {_IF_ALL}"
            )
            break
    return doubts


def require_rows(name: str, rows: int, expected: int | None) -> None:
    if not rows:
        raise InputError(f"{name} holds no rows, so nothing was checked")
    if expected not in (None, rows):
        raise InputError(
            f"{name} has {counted(rows, 'row')}, and you expect {expected:,}; nothing was compared"
        )
