"""Exports that say that they are one page of many. Pages that are given together may be whole."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.stores.limits import bad_row

# Without case and underscores, since clients spell them in both ways.
_TOTALS = ("total", "totalcount", "totalitems", "totalresults", "totalrows", "totalmemories", "count")
_MORE: tuple[str, ...] = (
    "next",
    "nextpage",
    "nextpageoffset",
    "nextoffset",
    "nextcursor",
    "nextpagetoken",
    "nexttoken",
)
_MORE += ("hasmore", "hasnext", "hasnextpage", "truncated", "istruncated")
_PAGE_COUNTS = ("totalpages", "pagecount", "numpages", "pages")
_NESTS = ("result", "data", "meta", "pagination", "paging", "pageinfo", "links")
PAGING = frozenset({*_TOTALS, *_MORE, *_PAGE_COUNTS, *_NESTS})
_KEY_FIELDS = ("id", "key", "record_id", "namespace", "prefix", "tenant_id")
_ADVICE = "export every page, and give them together"


@dataclass
class Page:
    """The rows of one envelope, and what it says of the rest."""

    source: str
    line: int
    keys: "array[int]" = field(default_factory=lambda: array("q"))  # a hash for each row
    first_id: Any = None
    says: dict[str, tuple[str, Any]] = field(default_factory=dict)  # each member's name and value

    def add(self, row: Any) -> None:
        key = [row[name] for name in _KEY_FIELDS if name in row] if isinstance(row, dict) else None
        if key and not self.keys:
            self.first_id = row.get("id")
        # Rows without an id may be equal, so their position tells them apart.
        has_id = key and not row.keys().isdisjoint(_KEY_FIELDS[:3])
        self.keys.append(hash(repr(key if has_id else (row, len(self.keys)))))

    def note(self, members: dict[str, Any]) -> None:
        for name, value in members.items():
            plain = name.lower().replace("_", "")
            if plain in _NESTS and isinstance(value, dict):
                self.note(value)
            else:
                self.says[plain] = name, value

    def number(self, names: tuple[str, ...]) -> int | None:
        numbers = (self.says[name][1] for name in names if name in self.says)
        return max((int(n) for n in numbers if type(n) is int or _is_digits(n)), default=None)

    @property
    def total(self) -> int | None:
        return self.number(_TOTALS)

    @property
    def more(self) -> str | None:
        """The member by which it says that another page follows."""
        for name, value in (self.says[name] for name in _MORE if name in self.says):
            if value or (type(value) is int and name == "next_page_offset"):
                return name
        return None

    def refusal(self, cause: str) -> InputError:
        return bad_row(self.source, self.line, f"this export is only a part: {cause}; {_ADVICE}")


def _is_digits(value: object) -> bool:
    return isinstance(value, str) and len(value) < 20 and value.isdecimal()


def refuse_partial(pages: list[Page]) -> None:
    totals = {page.total for page in pages if page.total is not None and page.total > len(page.keys)}
    listings: defaultdict[int, list[Page]] = defaultdict(list)
    for page in pages:
        listings[page.total if page.total and page.total in totals else 0].append(page)
    uncounted = listings.pop(0, [])
    for total, listing in listings.items():
        # Several listings, such as one for each user, may have the same total.
        rows = len({key for page in listing for key in page.keys})
        if not rows or rows % total:
            raise listing[0].refusal(f"it counts {counted(total, 'row')}, and its pages hold {rows:,}")
        ends = sum(not page.more for page in listing)
        if ends < rows // total:
            _refuse_open_end(listing)
    _follow_cursors(uncounted)


def _refuse_open_end(pages: list[Page]) -> None:
    for page in pages:
        if page.more:
            raise page.refusal(f"its {page.more} says that more rows follow")


def _follow_cursors(pages: list[Page]) -> None:
    """Qdrant's cursor is the next page's first id. Other cursors show only whether a last page is there."""
    first_ids = {repr(page.first_id) for page in pages}
    _refuse_open_end(
        [page for page in pages if page.more == "next_page_offset" and _offset(page) not in first_ids]
    )
    paged = [page for page in pages if not page.says.keys().isdisjoint(_MORE)]
    if all(page.more for page in paged):
        _refuse_open_end(paged)
    if paged and all(page.says.get("previous", ("", None))[1] for page in paged):
        raise paged[0].refusal("its previous says that rows come before it")
    distinct = len({page.keys.tobytes() for page in pages})
    for page in pages:
        if (count := page.number(_PAGE_COUNTS)) and count > distinct:
            raise page.refusal(f"it counts {count:,} pages")


def _offset(page: Page) -> str:
    return repr(page.says["nextpageoffset"][1])
