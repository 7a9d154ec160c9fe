"""The formats of rows. Each is one declaration; a row is of the first whose marks it has."""

from memconform.stores.chatgpt import format as chatgpt
from memconform.stores.chroma.format import CHROMA
from memconform.stores.claude import format as claude
from memconform.stores.declaration import Format
from memconform.stores.langgraph import format as langgraph
from memconform.stores.letta import format as letta
from memconform.stores.llamaindex import chat_store, storage
from memconform.stores.mcp import format as mcp
from memconform.stores.mem0 import format as mem0
from memconform.stores.qdrant.format import QDRANT
from memconform.stores.records import format as records
from memconform.stores.sql.format import TABLE
from memconform.stores.symfonic import format as symfonic
from memconform.stores.weaviate import format as weaviate

DECLARED: dict[str, Format] = {
    format.name: format
    for format in (
        chatgpt.FORMAT,
        claude.FORMAT,
        letta.FORMAT,
        chat_store.FORMAT,
        storage.FORMAT,
        weaviate.FORMAT,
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
