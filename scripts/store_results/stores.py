"""The stores that are checked, and how each is started."""

import shlex
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memconform_suite import AdapterSpec

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLES = REPOSITORY / "examples" / "stores"
CALL_SECONDS = 900  # mem0 saves all of a FAISS store for each record, and one call has 1,100

# These do not install beside the others, so each gets a folder of its own.
ENVIRONMENTS = {
    "crewai": ("crewai==1.15.44",),
    "llamaindex": ("llama-index-core==0.14.26", "llama-index-vector-stores-qdrant", str(REPOSITORY)),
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
    def server(self) -> str | None:
        """The database server that it needs, which is the end of its name."""
        return next((name for name in ("postgres", "redis", "mongodb") if self.name.endswith(name)), None)

    def python(self, environments: Path) -> str:
        if self.environment in (None, "npm"):
            return sys.executable
        return str(environments / self.environment / "bin" / "python")

    def spec(self, environments: Path, url: str | None) -> AdapterSpec:
        if self.environment == "npm":
            command = shlex.join(["node", str(EXAMPLES / self.factory), str(environments / "npm")])
            return AdapterSpec(command=command, timeout=CALL_SECONDS)
        options = {"url": url} if self.server else {}
        return AdapterSpec(f"{EXAMPLES}/{self.factory}", options=options, timeout=CALL_SECONDS)


_AGENTS, _ADK, _LANGCHAIN = "openai_agents_sessions.py", "adk_sessions.py", "langchain_histories.py"
_chats = partial(Store, family="conversation")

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
        _chats("agents-sqlite", "OpenAI Agents, SQLite", "openai-agents", f"{_AGENTS}:in_sqlite"),
        _chats(
            "agents-advanced",
            "OpenAI Agents, advanced SQLite",
            "openai-agents",
            f"{_AGENTS}:in_advanced_sqlite",
        ),
        _chats("agents-sqlalchemy", "OpenAI Agents, SQLAlchemy", "openai-agents", f"{_AGENTS}:in_sqlalchemy"),
        _chats("agents-redis", "OpenAI Agents, Redis", "openai-agents", f"{_AGENTS}:in_redis"),
        _chats("agents-mongodb", "OpenAI Agents, MongoDB", "openai-agents", f"{_AGENTS}:in_mongodb"),
        _chats("adk-sessions-memory", "Google ADK, memory", "google-adk", f"{_ADK}:in_memory"),
        _chats("adk-sessions-sqlite", "Google ADK, SQLite", "google-adk", f"{_ADK}:in_sqlite"),
        _chats("adk-sessions-database", "Google ADK, SQLAlchemy", "google-adk", f"{_ADK}:in_database"),
        _chats("langchain-files", "LangChain, files", "langchain-community", f"{_LANGCHAIN}:in_files"),
        _chats("langchain-sql", "LangChain, SQLAlchemy", "langchain-community", f"{_LANGCHAIN}:in_sql"),
        _chats(
            "langchain-postgres", "LangChain, Postgres", "langchain-postgres", f"{_LANGCHAIN}:in_postgres"
        ),
        _chats(
            "llamaindex-chat-memory",
            "LlamaIndex, memory",
            "llama-index-core",
            "llamaindex_chats.py:in_memory",
            "llamaindex",
        ),
        _chats(
            "llamaindex-chat-sql",
            "LlamaIndex, SQLAlchemy",
            "llama-index-core",
            "llamaindex_chats.py:in_sql",
            "llamaindex",
        ),
    )
}
