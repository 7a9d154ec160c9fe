"""Naming why rows differ. No phrase holds a memory's text or a field's value."""

from typing import Final, NamedTuple


class Cause(NamedTuple):
    code: str  # a key of CAUSES, which waivers and programs rely on
    phrase: str


# Each cause, with what usually lies behind it.
CAUSES: Final = {
    "absent": "The migration skipped these rows, or wrote them to another place.",
    "page-cap": "The copy read one page of a listing. Page through all of it.",
    "excluded": "Admission or the new store rejected the row.",
    "hidden": "The row is there, but the new store hides it, as it does an expired one.",
    "revived": "The old store kept this row but hid it. Do not copy it, or keep it hidden.",
    "missed-write": "Check the code that writes to both stores; --repair lists the rows to copy.",
    "missed-edit": "Check that each edit reaches both stores; --repair lists the rows to copy.",
    "missed-delete": "Check that each delete reaches both stores; --repair lists the rows to delete.",
    "new-row": "Deleted rows came back from an older copy, or these were written since.",
    "second-copy": "The copy ran twice, with new ids each time.",
    "new-id": "Whatever refers to the row by its old id no longer finds it.",
    "copied-to-owner": "One owner's text was also written to another.",
    "moved": "The row was written under another owner.",
    "owners-merged": "Two owners now share one id, so each finds the other's memories.",
    "owners-swapped": "The migration mixed up owners. Check how it looks up each row's new owner.",
    "owner-renamed": "If that is meant, list the new ids under [owners] in the mapping file.",
    "level-dropped": "If the application filters on a field instead, name it with --after-levels.",
    "other-model": "The stores answer this query differently. "
    "If your application never makes it, list those that it "
    "makes with --queries.",
    "store-leaks": "The store's search does not filter by owner, or matches owners loosely.",
    "cut": "A column is too short, or the migration has a limit on length.",
    "re-encoded": "The text was written in one encoding and read in another.",
    "respelled": "The migration or the new store normalized the text.",
    "changed": "Another value was written.",
    "dropped": "The copy leaves this out. If it has a new name, list that under [fields] in the mapping.",
    "added": "The copy fills in a value where there was none.",
    "link-dangles": "The rows got new ids, but these links were not updated to match.",
    "link-moved": "These links got the wrong new ids, or kept old ids that now belong to other rows.",
    "link-lost": "The link was cleared. That can happen if the row that it points to was not written yet.",
    "reversed": "The migration read the newest message first, and wrote in that order. "
    "Write the oldest first.",
    "ties-reordered": "The copy or the new store sorts by a time that messages share. Sort by a position.",
    "result-before-call": "A model's API refuses such a history. Copy the messages in their old order.",
    "reordered": "The migration did not sort the messages, or sorted them by the wrong field.",
    "sorted-as-text": "As text, 10 comes before 9. "
    "Use a number or time column, or write all times in one format. If "
    "the application converts them, give --after-order FIELD:cast.",
    "regrouped": "The migration mixed up conversations. Check how it looks up their new ids.",
    "truncated": "The copy read a conversation with a limit. Read all of it.",
    "marked": "An application that checks this field will hide the row.",
    "expiry-lost": "These memories were meant to expire, and now never will.",
    "retyped": "The value is there as another type, which a filter will not match.",
    "rounded": "The new column holds fewer digits.",
    "time-shifted": "A local time was taken for UTC, or the other way round.",
    "time-reset": "The new store set the time when it wrote the row. "
    "Keep the old time in a field of its own.",
    "vector-absent": "The rows were written without an index or an embedder, so no search finds them.",
    "vector-malformed": "No search can compare such a vector with the others.",
    "vectors-swapped": "Texts and vectors were put together in different orders.",
    "vector-changed": "These rows were embedded from another text, or by another embedder than the rest.",
    "vector-rescaled": "The store's metric uses a vector's length, so other rows are now nearest.",
    "not-found": "The index misses these rows, or a search is not embedded as they were.",
    "fewer-results": "The index may filter by owner only after its limit, "
    "or the search has a new score threshold.",
    "low-recall": "An approximate index looks at too few candidates, often since it filters by owner last.",
    "unlisted-hit": "The index still holds a deleted row, or the listing leaves rows out.",
    "stale-hit": "The index or a cache was not updated with the row.",
    "hidden-hit": "The search does not leave out expired or deleted rows.",
    "search-fails": "The store cannot be searched as it is.",
    "same-id": "Rows share an id, and nothing else tells which is which.",
}
# The row is still there, so these count searches.
OF_A_SEARCH: Final = frozenset({"not-found", "fewer-results", "low-recall", "search-fails"})
# Each with what is said of one link, and of several.
LINK_FAULTS: Final = {
    "link-dangles": ("points to no row", "point to no row"),
    "link-moved": ("points to another row", "point to other rows"),
    "link-lost": ("is gone", "are gone"),
}
