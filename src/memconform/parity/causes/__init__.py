"""Naming why rows differ. No phrase holds a memory's text or a field's value."""

from typing import Final, NamedTuple


class Cause(NamedTuple):
    code: str  # a key of CAUSES, which waivers and programs rely on
    phrase: str


# Each cause, with what usually lies behind it.
CAUSES: Final = {
    "absent": "The copy skipped these rows, or the application now reads another place.",
    "page-cap": "The copy read one page of a listing. Page through all of it.",
    "excluded": "The row was turned away on its way in.",
    "hidden": "The row is there, in a state in which its store does not serve it.",
    "revived": "The old store kept this row but hid it. Leave it behind, or carry its state over.",
    "missed-write": "Check what writes to both stores; --repair lists the rows to copy.",
    "missed-edit": "Check that the writer repeats edits too; --repair lists the rows to copy.",
    "missed-delete": "Check that the writer repeats deletes too; --repair lists the rows to delete.",
    "new-row": "Deleted rows came back from an older copy, or these were written since.",
    "second-copy": "The copy ran twice, with new ids each time.",
    "new-id": "Whatever refers to the row by its old id no longer finds it.",
    "copied-to-owner": "One owner's text was also written to another.",
    "moved": "The row was written under another owner.",
    "owners-merged": "Two owners now share one id, so each finds the other's memories.",
    "owners-swapped": "Rows were matched to owners by position, or through a wrong table of ids.",
    "owner-renamed": "If that is meant, list the new ids under [owners] in the mapping file.",
    "level-dropped": "If the application filters on a field instead, name it with --after-levels.",
    "other-model": "The stores answer this query differently. If nobody makes it, use --queries.",
    "store-leaks": "The store's search does not filter by owner, or matches owners loosely.",
    "cut": "A column or a limit on the way is too short.",
    "re-encoded": "The text was written in one encoding and read in another.",
    "respelled": "The text was cleaned up on its way.",
    "changed": "Another value was written.",
    "dropped": "The copy leaves this out. If it has a new name, list that under [fields] in the mapping.",
    "added": "The copy fills in a value where there was none.",
    "link-dangles": "Rows got new ids, and these links did not get the same. Translate them by one table.",
    "link-moved": "Links were translated by a wrong table of ids, or kept numbers that other rows now have.",
    "link-lost": "A link was cleared, as when its row was written before the row that it names.",
    "reversed": "A listing that gives the newest first was written as it came. Write the oldest first.",
    "ties-reordered": "The copy or the new store sorts by a time that messages share. Sort by a position.",
    "result-before-call": "A model's API refuses such a history. Copy the messages in their served order.",
    "reordered": "Messages were written as they came, or sorted by another field than the application's.",
    "sorted-as-text": "As text, 10 comes before 9. Give the column its type, or the times one spelling. "
    "If the application converts them, give --after-order FIELD:cast.",
    "regrouped": "Messages were matched to conversations through a wrong table of ids.",
    "truncated": "The copy read a conversation with a limit. Read all of it.",
    "marked": "An application that heeds this field will not serve the row.",
    "expiry-lost": "These memories were to expire, and now last.",
    "retyped": "The value is there as another type, which a filter will not match.",
    "rounded": "The new column holds fewer digits.",
    "time-shifted": "A local time was taken for UTC, or the other way round.",
    "time-reset": "The store stamped the rows as it wrote them. Carry the old time over in a field.",
    "vector-absent": "The rows were written without an index or an embedder, so no search finds them.",
    "vector-malformed": "No search can compare such a vector with the others.",
    "vectors-swapped": "Texts and vectors were put together in different orders.",
    "vector-changed": "These rows were embedded from another text, or by another embedder than the rest.",
    "vector-rescaled": "The store's metric uses a vector's length, so other rows are now nearest.",
    "not-found": "The index misses these rows, or a search is not embedded as they were.",
    "fewer-results": "An index that filters by owner after its limit does this, and so does a new cutoff.",
    "low-recall": "An approximate index looks at too few candidates, often since it filters by owner last.",
    "unlisted-hit": "The index still holds a deleted row, or the listing leaves rows out.",
    "stale-hit": "The index or a cache was not updated with the row.",
    "hidden-hit": "The search does not heed the state that hides this row.",
    "search-fails": "The store cannot be searched as it is.",
    "same-id": "Rows share an id, and nothing else tells which is which.",
}
# The row is still there, so these count searches.
OF_A_SEARCH: Final = frozenset({"not-found", "fewer-results", "low-recall", "search-fails"})
# Each with what is said of one link, and of several.
LINK_FAULTS: Final = {
    "link-dangles": ("names no row", "name no row"),
    "link-moved": ("names another row", "name other rows"),
    "link-lost": ("is gone", "are gone"),
}
