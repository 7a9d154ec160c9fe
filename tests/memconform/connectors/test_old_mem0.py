"""mem0 before 2 runs in a child process, and takes the snapshot that an upgrade is held to."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.memconform.connectors.reading import parity
from tests.support.commands import REPOSITORY
from tests.support.programs import OLD_MEM0
from tests.support.rows import run

pytestmark = pytest.mark.needs("mem0-0.1")

APP = """
import sys
from unittest.mock import Mock, patch
from tests.support.real_stores import _mem0, _Mem0Embedder, embed, memories

def store():
    _mem0()[0].memory.main.capture_event = Mock()  # its telemetry
    settings = {{"vector_store": {settings!r}, "history_db_path": {history!r}}}
    with (
        patch("mem0.utils.factory.EmbedderFactory.create", return_value=_Mem0Embedder(embed)),
        patch("mem0.utils.factory.LlmFactory.create", return_value=None),
    ):
        memory = _mem0()[0].Memory.from_config(settings)
    if hasattr(memory, "enable_graph"):
        for at, row in enumerate(memories(6)):
            metadata = {{"expiration_date": "2020-01-01"}} if at == 0 else {{}}
            memory.add(row["text"], user_id=row["user_id"], metadata=metadata, infer=False)
        memory.enable_graph, memory.graph = True, Mock(search=lambda *_: sys.exit("it asked the LLM"))
    return memory
"""


def snapshot_by_old_mem0(folder, provider, **config):
    settings = {"provider": provider, "config": config | {"embedding_model_dims": 64}}
    (folder / "app.py").write_text(APP.format(settings=settings, history=str(folder / "history.db")))
    command = [sys.executable, "-m", "memconform", "snapshot", "take", "app.py:store", "old.parquet"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (OLD_MEM0, REPOSITORY)))}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return folder / "old.parquet"


def test_an_upgrade_that_hides_a_row_does_not_pass(tmp_path):
    snapshot = snapshot_by_old_mem0(
        tmp_path, "faiss", path=str(tmp_path / "faiss"), distance_strategy="cosine"
    )
    report = run("parity", snapshot, "--after", f"{tmp_path}/app.py:store", "--json", "-").json
    assert (report["verdict"], len(report["lost"])) == ("failed", 1)
    shutil.copytree(tmp_path / "faiss", tmp_path / "copy")  # a folder does not say which version serves it
    [question] = parity(f"{tmp_path}/faiss", f"{tmp_path}/copy").questions
    assert question.flags == ("--ignore", "mem0:expired")


@pytest.mark.needs("postgres")
def test_an_old_pgvector_backend_with_an_unquoted_name_is_read(postgres_url, tmp_path):
    assert snapshot_by_old_mem0(
        tmp_path, "pgvector", connection_string=postgres_url, collection_name="Notes", hnsw=False
    ).exists()
