"""What a test may need beyond pip, for the `needs` marker."""

import os
import shutil
import sqlite3
from importlib.util import find_spec
from pathlib import Path

OLD_CHROMA_PYTHON = Path(__file__).resolve().parents[2] / ".venv-chroma05/bin/python"
OLD_MEM0 = Path(__file__).resolve().parents[2] / ".old-mem0"  # for PYTHONPATH
_LOADS_EXTENSIONS = hasattr(sqlite3.Connection, "enable_load_extension")


def missing_reason(program):
    if program == "chromadb-0.5":
        return None if OLD_CHROMA_PYTHON.exists() else "needs .venv-chroma05; see docs/development.md"
    if program == "mem0-0.1":
        return None if OLD_MEM0.exists() else "needs .old-mem0; see docs/development.md"
    if program == "sqlite-extensions":
        has_them = _LOADS_EXTENSIONS or find_spec("sqlean")
        return None if has_them else "needs a Python whose sqlite3 loads extensions, or sqlean.py"
    if program == "postgres":
        return None if _has_pgvector() else "needs postgres, with pgvector, on PATH"
    return None if shutil.which(program) else f"needs {program} on PATH"


def provide_sqlite_extensions(patch):
    """Where Python's SQLite loads none, LangGraph and child processes get that of sqlean.py."""
    if _LOADS_EXTENSIONS or not find_spec("sqlean"):
        return
    import sqlean

    for module in ("langgraph.store.sqlite.base", "aiosqlite.core"):
        patch.setattr(f"{module}.sqlite3", sqlean)
    patch.setenv("PYTHONPATH", str(Path(__file__).with_name("with_sqlean")), prepend=os.pathsep)


def _has_pgvector():
    postgres = shutil.which("postgres")
    if not postgres:
        return False
    folder = Path(postgres).resolve().parent.parent
    debian = Path("/usr/share/postgresql", folder.name)
    return any(True for root in (folder / "share", debian) for _ in root.rglob("vector.control"))
