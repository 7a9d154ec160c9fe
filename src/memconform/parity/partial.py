"""Signs that the rows of a side are only a part of their store."""

from collections.abc import Mapping

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.causes.owners import by_root
from memconform.stores.source import Scope, Source


def doubts_about(source: Source, rows: int, by_scope: Mapping[Scope, int], expected: int | None) -> list[str]:
    """Raises `InputError` if the user expects another number of rows."""
    require_count(source.name, rows, expected)
    doubts, page = list(source.doubts), source.layout.page_size
    if page and source.counted is None and expected is None and max(by_scope.values(), default=0) <= page:
        for counts in (by_root(by_scope), by_scope):
            full = sum(count == page for count in counts.values())
            if full and 2 * full >= len(counts) and max(counts.values()) == page:
                who = "every owner has" if full == len(counts) else f"{full:,} of {len(counts):,} owners have"
                doubts.append(
                    f"{source.name}: {who} exactly {page} rows, {source.layout.name}'s default page. "
                    "Export all pages, or read the store itself. If these are all, say so with --expect-rows."
                )
                break
    return doubts


def require_count(name: str, rows: int, expected: int | None) -> None:
    if expected not in (None, rows):
        raise InputError(
            f"{name} has {counted(rows, 'row')}, and you expect {expected:,}; nothing was compared"
        )
