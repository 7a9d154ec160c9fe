"""The stores that are checked, and how each is started."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from memconform_suite import AdapterSpec

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLES = REPOSITORY / "examples" / "stores"
CALL_SECONDS = 900  # mem0 saves all of a FAISS store for each record, and one call has 1,100

# These do not install beside the others, so each gets a folder of its own.
ENVIRONMENTS = {
    "crewai": ("crewai==1.15.44",),
    "llamaindex": ("llama-index-core==0.14.26", "llama-index-vector-stores-qdrant"),
    "npm": ("@modelcontextprotocol/server-memory@2026.8.31",),
}


@dataclass(frozen=True)
class Store:
    name: str
    title: str
    package: str
    factory: str
    environment: str | None = None
    family: str = "store"

    @property
    def needs_postgres(self) -> bool:
        return self.name.endswith("postgres")

    def python(self, environments: Path) -> str:
        if self.environment in (None, "npm"):
            return sys.executable
        return str(environments / self.environment / "bin" / "python")

    def spec(self, environments: Path, postgres_url: str | None) -> AdapterSpec:
        if self.environment == "npm":
            command = shlex.join(["node", str(EXAMPLES / self.factory), str(environments / "npm")])
            return AdapterSpec(command=command, timeout=CALL_SECONDS)
        options = {"url": postgres_url} if self.needs_postgres else {}
        return AdapterSpec(f"{EXAMPLES}/{self.factory}", options=options, timeout=CALL_SECONDS)


STORES = {
    store.name: store
    for store in (
        Store("mem0-qdrant", "mem0, Qdrant", "mem0ai", "mem0_store.py:on_qdrant"),
        Store("mem0-chroma", "mem0, Chroma", "mem0ai", "mem0_store.py:on_chroma"),
        Store("mem0-faiss", "mem0, FAISS", "mem0ai", "mem0_store.py:on_faiss"),
        Store(
            "langgraph-memory", "LangGraph, memory", "langgraph-checkpoint", "langgraph_stores.py:in_memory"
        ),
        Store(
            "langgraph-sqlite",
            "LangGraph, SQLite",
            "langgraph-checkpoint-sqlite",
            "langgraph_stores.py:in_sqlite",
        ),
        Store(
            "langgraph-postgres",
            "LangGraph, Postgres",
            "langgraph-checkpoint-postgres",
            "langgraph_stores.py:in_postgres",
        ),
        Store("chroma", "Chroma", "chromadb", "chroma_store.py:collection"),
        Store("qdrant", "Qdrant, local", "qdrant-client", "qdrant_store.py:client"),
        Store("lancedb", "LanceDB", "lancedb", "lancedb_store.py:table"),
        Store("agno", "Agno, SQLite", "agno", "agno_store.py:Adapter"),
        Store("mcp", "MCP memory server", "@modelcontextprotocol/server-memory", "mcp_memory.mjs", "npm"),
        Store("symfonic-memory", "symfonic, memory", "symfonic-core", "symfonic_stores.py:DirectMemory"),
        Store(
            "symfonic-postgres", "symfonic, Postgres", "symfonic-core", "symfonic_stores.py:DirectPostgres"
        ),
        Store("crewai", "CrewAI", "crewai", "crewai_store.py:Adapter", "crewai"),
        Store("llamaindex", "LlamaIndex", "llama-index-core", "llamaindex_store.py:Adapter", "llamaindex"),
        Store("adk", "Google ADK, SQLite", "google-adk", "adk_store.py:Adapter"),
    )
}
