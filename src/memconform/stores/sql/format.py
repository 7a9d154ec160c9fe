"""Tables in which the application chose the fields of the text and of the owner."""

from memconform.stores.declaration import Format, never, unchanged
from memconform.stores.source import Layout

TABLE = Format("table", Layout("table", "tags", can_filter=True), marks=never, normalize=unchanged)
