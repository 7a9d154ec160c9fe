"""The formats of rows. Each is one declaration; a row is of the first whose marks it has."""

from memconform.rows.formats import langgraph, mcp, mem0, records, symfonic, tables
from memconform.rows.formats.declaration import Format

DECLARED: dict[str, Format] = {
    format.name: format
    for format in (
        *symfonic.FORMATS,
        mem0.FORMAT,
        langgraph.FORMAT,
        records.FORMAT,
        mcp.FORMAT,
        tables.QDRANT,
        tables.CHROMA,
        tables.TABLE,
    )
}
