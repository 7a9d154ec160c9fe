"""Check every adapter in examples/stores and write docs/stores.md: `python -m scripts.store_results`."""

import argparse
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import psycopg

from scripts.servers import postgres_server
from scripts.store_results.page import page
from scripts.store_results.runs import REPOSITORY, STORES, result_of


def versions(postgres_url: str) -> dict[str, str]:
    with psycopg.connect(postgres_url) as connection:
        query = "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
        [(pgvector,)] = connection.execute(query).fetchall()
        postgres = (connection.info.parameter_status("server_version") or "").split()[0]
    packages = [*(store.package for store in STORES), "langgraph", "qdrant-client", "sqlite-vec"]
    programs = {"Postgres": postgres, "pgvector": pgvector, "Python": platform.python_version()}
    return {package: version(package) for package in packages} | programs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, help="keep each result in this folder, and reuse those there")
    kept = parser.parse_args().results
    with postgres_server() as url, tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        direct, hardened = (
            {store: result_of(store, kind, url, folder) for store in STORES}
            for kind in ("Direct", "Hardened")
        )
        if failing := [result.adapter for result in hardened.values() if not result.ok]:
            sys.exit(f"the page was not written, since these must pass: {', '.join(failing)}")
        (REPOSITORY / "docs" / "stores.md").write_text(
            page(direct, hardened, versions(url)), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
