"""Stores whose pages lose or repeat records."""

from tests.broken import defect
from tests.broken.store_full import SoundEngine


@defect("store.pages-hold-each-match-once", "strict")
class SearchesTwoPagesDeep(SoundEngine):
    """Fetches twice the size of a page, and applies the offset to those."""

    def searched(self, scope, cue, size):
        return super().searched(scope, cue, size)[: 2 * size]


@defect("store.pages-hold-each-match-once", "strict")
class CursorLacksTheScope(SoundEngine):
    """Goes on after the last score and id, though two scopes may share an id."""

    def recall_page(self, scope, cue, size, cursor):
        def place(row):
            return [-self.score(row, cue), row["record_id"]]

        rows = [
            row
            for row in sorted(self.searched(scope, cue, size), key=place)
            if not cursor or place(row) > cursor
        ]
        return {"records": rows[:size], "next": place(rows[size - 1]) if len(rows) > size else None}


@defect("store.pages-hold-each-match-once", "strict")
class PagesNeverEnd(SoundEngine):
    """Always gives the next offset."""

    def recall_page(self, scope, cue, size, cursor):
        return super().recall_page(scope, cue, size, cursor) | {"next": (cursor or 0) + size}


@defect("store.pages-of-each-search", "strict")
class KeepsOneListOfResults(SoundEngine):
    """Searches for the first page, and serves later ones from the last search."""

    def recall_page(self, scope, cue, size, cursor):
        if cursor is None:
            self.last = super().searched(scope, cue, size)
        return super().recall_page(scope, cue, size, cursor)

    def searched(self, scope, cue, size):
        return self.last
