"""Check every adapter in examples/stores. Prints each failing case, then the figures of docs/stores.md."""

import argparse
import platform
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psycopg

from memconform_suite import AdapterSpec, CheckResult, CheckSettings, run_check
from scripts.servers import postgres_server

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "stores"


@dataclass(frozen=True)
class Store:
    product: str
    backend: str
    module: str
    suffix: str
    package: str

    def spec(self, kind: str, postgres_url: str | None = None) -> AdapterSpec:
        """`kind` is Direct or Hardened."""
        options = {"url": postgres_url} if self.backend == "Postgres" else {}
        return AdapterSpec(f"{EXAMPLES}/{self.module}.py:{kind}{self.suffix}", options=options, timeout=300)


STORES = (
    Store("LangGraph", "memory", "langgraph_stores", "Memory", "langgraph-checkpoint"),
    Store("LangGraph", "SQLite", "langgraph_stores", "Sqlite", "langgraph-checkpoint-sqlite"),
    Store("LangGraph", "Postgres", "langgraph_stores", "Postgres", "langgraph-checkpoint-postgres"),
    Store("mem0", "Qdrant", "mem0_store", "", "mem0ai"),
    Store("symfonic", "memory", "symfonic_stores", "Memory", "symfonic-core"),
    Store("symfonic", "Postgres", "symfonic_stores", "Postgres", "symfonic-core"),
)


def check(store: Store, kind: str, postgres_url: str) -> CheckResult:
    # One job, since LangGraph builds its indexes concurrently, and two such builds wait for each other.
    settings = CheckSettings(families=["store"], failures_folder=None, jobs=1)
    result = run_check(store.spec(kind, postgres_url), settings)
    print(f"{store.product}, {store.backend}, {kind}: {result.summary}", flush=True)
    for rule in result.rules:
        if failure := rule.failure:
            print(f"{rule.id}: {failure.headline}", *(each.call for each in failure.calls), sep="\n  ")
            if failure.expected:
                print(f"  expected {failure.expected}\n  actual   {failure.actual}")
    return result


def table_row(store: Store, *results: CheckResult) -> str:
    counts = (", ".join(f"{n} {status}" for status, n in result.counts.items() if n) for result in results)
    package = f"`{store.package}` {version(store.package)}"
    return f"| {store.product}, {store.backend} | {package} | {' | '.join(counts)} |"


def versions(postgres_url: str) -> str:
    with psycopg.connect(postgres_url) as connection:
        query = "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
        [(pgvector,)] = connection.execute(query).fetchall()
        postgres = (connection.info.parameter_status("server_version") or "").split()[0]
    packages = ", ".join(f"{name} {version(name)}" for name in ("langgraph", "qdrant-client", "sqlite-vec"))
    return f"{packages}, Postgres {postgres}, pgvector {pgvector}, Python {platform.python_version()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", choices=sorted({store.module for store in STORES}), help="default: all")
    module = parser.parse_args().module
    with postgres_server() as url:
        chosen = (store for store in STORES if module in (None, store.module))
        runs = [(store, check(store, "Direct", url), check(store, "Hardened", url)) for store in chosen]
        print("", *(table_row(*run) for run in runs), f"{runs[0][1].conditions}; {versions(url)}", sep="\n")
    if failing := [hardened.adapter for _, _, hardened in runs if not hardened.ok]:
        sys.exit(f"these must pass: {', '.join(failing)}")


if __name__ == "__main__":
    main()
