"""Reading searches page by page."""

from collections.abc import Sequence
from typing import Any

from memconform_suite.answers import Record
from memconform_suite.calling import Adapter
from memconform_suite.expect import expect_that
from memconform_suite.store_model.history import Search


def read_pages(adapter: Adapter, searches: Sequence[Search], size: int, most: int) -> list[list[Record]]:
    """The records of each search. A search may take `most` pages, and give as many records."""
    found: list[list[Record]] = [[] for _ in searches]
    cursors: dict[int, Any] = dict.fromkeys(range(len(searches)))
    for _ in range(most):
        for place, cursor in list(cursors.items()):
            page = adapter.call("recall_page", searches[place].scope, searches[place].cue, size, cursor)
            expect_that(
                len(page["records"]) <= size,
                about="the number of records on a page",
                expected=f"at most its size, {size}",
                actual=len(page["records"]),
            )
            found[place] += page["records"]
            cursors[place] = page.get("next")
            # With more records than were written, one has come twice, and that is the better message.
            if cursors[place] is None or len(found[place]) > most:
                del cursors[place]
        if not cursors:
            break
    expect_that(
        not cursors,
        about=f"`next`, after {most} pages, which is more than there are records",
        expected="null, since the pages must end",
        actual=next(iter(cursors.values()), None),
    )
    return found
