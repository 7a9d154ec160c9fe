"""One LlamaIndex `VectorMemoryBlock` for all sessions, over Qdrant in memory. A record is a message.

memconform check examples/stores/llamaindex_store.py:Adapter
"""

from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import VectorMemoryBlock
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import AsyncQdrantClient

from memconform_suite.embedding import embed

from .hardening import Refused, refusing


class _Embedder(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    _get_query_embedding = _get_text_embedding

    async def _aget_query_embedding(self, query):
        return embed(query)


class _Found(BaseNodePostprocessor):
    """The block answers with one string. This notes the nodes that it is made of."""

    nodes: list = []

    def _postprocess_nodes(self, nodes, query_bundle=None):
        self.nodes = [each.node for each in nodes]
        return nodes


class _Vectors(QdrantVectorStore):
    """The block does not tell the ids that it makes. This notes them."""

    ids: list = []

    async def async_add(self, nodes, **options):
        self.ids += [node.node_id for node in nodes]
        return await super().async_add(nodes, **options)


class Adapter:
    # The block embeds a text inside tags, so an equal text need not come first.
    traits = {
        "visibility": "exact",
        "kinds": ["session"],
        "ids": "minted",
        "fields": [],
        "ranked": False,
        "without": ["flush", "delete"],
    }
    durable = False

    def __init__(self, workdir):
        self.client = AsyncQdrantClient(":memory:")
        self.vectors, self.found = _Vectors("memories", aclient=self.client), _Found()
        self.block = VectorMemoryBlock(
            vector_store=self.vectors, embed_model=_Embedder(), node_postprocessors=[self.found]
        )

    async def write(self, records):
        if not all(each["text"] for each in records):
            raise Refused("the block passes over an empty message")
        self.vectors.ids = []
        for each in records:
            await self.block.aput([ChatMessage(each["text"])], session_id=each["scope"][0][1])
        return self.vectors.ids

    async def recall(self, scope, cue, limit):
        if not await self.client.collection_exists("memories"):  # the first write makes it
            return []
        self.found.nodes, self.block.similarity_top_k = [], limit
        with refusing():  # a limit of 0
            await self.block.aget([ChatMessage(cue)], session_id=scope[0][1])
        return list(map(_record, self.found.nodes))


def _record(node):
    text = node.text.removeprefix("<message role='user'>").removesuffix("</message>")
    return {"record_id": node.node_id, "text": text, "scope": [["session", node.metadata["session_id"]]]}
