"""What a test may need beyond pip, for the `needs` marker."""

import shutil
import sqlite3
from pathlib import Path

OLD_CHROMA_PYTHON = Path(__file__).resolve().parents[2] / ".venv-chroma05/bin/python"


def missing_reason(program):
    if program == "chromadb-0.5":
        return None if OLD_CHROMA_PYTHON.exists() else "needs .venv-chroma05; see docs/development.md"
    if program == "sqlite-extensions":
        loads = hasattr(sqlite3.Connection, "enable_load_extension")
        return None if loads else "needs a Python whose sqlite3 loads extensions"
    if program == "postgres":
        return None if _has_pgvector() else "needs postgres, with pgvector, on PATH"
    return None if shutil.which(program) else f"needs {program} on PATH"


def _has_pgvector():
    postgres = shutil.which("postgres")
    if not postgres:
        return False
    folder = Path(postgres).resolve().parent.parent
    debian = Path("/usr/share/postgresql", folder.name)
    return any(True for root in (folder / "share", debian) for _ in root.rglob("vector.control"))
