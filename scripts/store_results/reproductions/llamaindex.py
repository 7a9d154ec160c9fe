from asyncio import run

from llama_index.core.embeddings import MockEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import VectorMemoryBlock
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import AsyncQdrantClient


def vector_memory_block():
    vectors = QdrantVectorStore("notes", aclient=AsyncQdrantClient(":memory:"))
    return VectorMemoryBlock(vector_store=vectors, embed_model=MockEmbedding(16))


def first_filter_stays():
    block, tea = vector_memory_block(), [ChatMessage("tea")]
    run(block.aput(tea, session_id="ann"))
    assert all("tea" in run(block.aget(tea, session_id=id)) for id in ("ann", "bob"))
