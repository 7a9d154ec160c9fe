"""mem0 over local stores, with an offline embedder.

memconform check examples/stores/mem0_store.py:on_qdrant
memconform check examples/stores/mem0_store.py:Hardened
"""

import logging
import os
import sys
import tempfile
from unittest.mock import patch

from memconform_suite.embedding import DIMENSIONS, embed

from .hardening import Batches, ancestry, digest

# mem0 reads both settings on import, and would otherwise report home and write to ~/.mem0.
_HOME = tempfile.TemporaryDirectory(prefix="memconform-mem0-")
os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=_HOME.name)
# Where these are installed, mem0 downloads their models.
for _optional in ("spacy", "fastembed"):
    sys.modules.setdefault(_optional, None)
logging.getLogger("mem0").setLevel(logging.ERROR)

from mem0 import Memory  # noqa: E402
from mem0.utils.factory import EmbedderFactory, LlmFactory  # noqa: E402


class _Embedder:
    def embed(self, text, memory_action=None):
        return embed(text)


def _memory(workdir, provider, **settings):
    config = {
        "vector_store": {"provider": provider, "config": {"path": str(workdir / provider), **settings}},
        "history_db_path": str(workdir / "history.db"),
    }
    # mem0 builds clients for hosted models even when it will not call them.
    with (
        patch.object(EmbedderFactory, "create", return_value=_Embedder()),
        patch.object(LlmFactory, "create", return_value=None),
    ):
        return Memory.from_config(config)


def on_qdrant(workdir):
    return _memory(workdir, "qdrant", on_disk=True, embedding_model_dims=DIMENSIONS)


def on_chroma(workdir):
    return _memory(workdir, "chroma")


def on_faiss(workdir):
    return _memory(workdir, "faiss", embedding_model_dims=DIMENSIONS)


class InQdrant:
    def __init__(self, workdir):
        self.memory = on_qdrant(workdir)

    def close(self):
        self.memory.vector_store.client.close()
        self.memory.close()

    def _delete_where(self, filters, at_most):
        for found in self.memory.get_all(filters=filters, top_k=at_most)["results"]:
            self.memory.delete(found["id"])


class Hardened(Batches, InQdrant):
    """A digest of the whole scope is the `user_id`, and the record travels whole in the metadata."""

    def put(self, records):
        for scope in {digest(record["scope"]): record["scope"] for record in records}.values():
            self.delete(scope, [record["record_id"] for record in records if record["scope"] == scope])
        for record in records:
            metadata = {"record": record, "key": digest(record["record_id"]), "exact": digest(record["text"])}
            # mem0 trims a cue, so a text must be embedded trimmed to be found by it.
            text = record["text"].strip()
            self.memory.add(text, user_id=digest(record["scope"]), metadata=metadata, infer=False)

    def delete(self, scope, record_ids):
        if record_ids:
            keys = {"in": [digest(record_id) for record_id in record_ids]}
            self._delete_where({"user_id": digest(scope), "key": keys}, at_most=len(record_ids))

    def recall(self, scope, cue, limit):
        if not cue.strip():
            return []
        found = []
        for each in ancestry(scope):
            # Trimming makes some texts tie with the exact ones, so those are asked for by digest.
            for exact in (digest(cue), {"ne": digest(cue)}):
                filters = {"user_id": digest(each), "exact": exact}
                found += self.memory.search(cue, filters=filters, top_k=limit)["results"]
        found.sort(key=lambda each: (each["metadata"]["exact"] == digest(cue), each["score"]), reverse=True)
        return [each["metadata"]["record"] for each in found[:limit]]
