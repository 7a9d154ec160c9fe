"""The formats of rows. Each is one declaration; a row is of the first whose marks it has."""

from memconform.stores.chroma.format import CHROMA
from memconform.stores.declaration import Format
from memconform.stores.langgraph import format as langgraph
from memconform.stores.mcp import format as mcp
from memconform.stores.mem0 import format as mem0
from memconform.stores.qdrant.format import QDRANT
from memconform.stores.records import format as records
from memconform.stores.sql.format import TABLE
from memconform.stores.symfonic import format as symfonic

DECLARED: dict[str, Format] = {
    format.name: format
    for format in (
        *symfonic.FORMATS,
        mem0.FORMAT,
        langgraph.FORMAT,
        records.FORMAT,
        mcp.FORMAT,
        QDRANT,
        CHROMA,
        TABLE,
    )
}
