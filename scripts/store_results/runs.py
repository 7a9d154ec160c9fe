"""Running the store family against each example adapter."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from memconform_suite import AdapterSpec, CheckResult, CheckSettings, run_check

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Store:
    product: str
    backend: str
    module: str
    suffix: str
    package: str

    def spec(self, kind: str, postgres_url: str | None = None) -> AdapterSpec:
        """`kind` is Direct or Hardened."""
        factory = f"{REPOSITORY}/examples/stores/{self.module}.py:{kind}{self.suffix}"
        options = {"url": postgres_url} if self.backend == "Postgres" else {}
        return AdapterSpec(factory, options=options, timeout=300)


STORES = (
    Store("LangGraph", "memory", "langgraph_stores", "Memory", "langgraph-checkpoint"),
    Store("LangGraph", "SQLite", "langgraph_stores", "Sqlite", "langgraph-checkpoint-sqlite"),
    Store("LangGraph", "Postgres", "langgraph_stores", "Postgres", "langgraph-checkpoint-postgres"),
    Store("mem0", "Qdrant", "mem0_store", "", "mem0ai"),
    Store("symfonic", "memory", "symfonic_stores", "Memory", "symfonic-core"),
    Store("symfonic", "Postgres", "symfonic_stores", "Postgres", "symfonic-core"),
)


def result_of(store: Store, kind: str, postgres_url: str, folder: Path) -> CheckResult:
    """The result saved in the folder, or else that of a new check, which is saved there."""
    saved = folder / f"{store.product}-{store.backend}-{kind}.json"
    if not saved.exists():
        # One job, since LangGraph builds its indexes concurrently, and two such builds wait for each other.
        settings = CheckSettings(families=["store"], failures_folder=None, jobs=1)
        saved.write_bytes(msgspec.json.encode(run_check(store.spec(kind, postgres_url), settings)))
    result = msgspec.json.decode(saved.read_bytes(), type=CheckResult)
    print(f"{store.product}, {store.backend}, {kind}: {result.summary}", flush=True)
    return result
