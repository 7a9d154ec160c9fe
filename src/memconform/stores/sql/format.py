"""Tables in which the application chose the fields of the text and of the owner."""

from memconform.stores.declaration import Format, as_it_is, never
from memconform.stores.source import Layout

TABLE = Format("table", Layout("table", "tags", can_filter=True), marks=never, spell=as_it_is)
