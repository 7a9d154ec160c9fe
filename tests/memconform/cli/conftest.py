import json

import pytest

from memconform.cli import main

MEMORY = "keeps bees on the roof"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with rows, a list of one transcript, and a config that passes."""
    monkeypatch.chdir(tmp_path)
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    row = {"id": "m1", "tenant_id": "elm", "layer": "semantic", "content": MEMORY, "metadata": {}}
    entry = {"type": "user", "uuid": "a", "message": {"content": [{"type": "text", "text": "hi"}]}}
    (tmp_path / "rows.json").write_text(json.dumps([row]))
    (tmp_path / "after.json").write_text(json.dumps([row]))
    (tmp_path / "raw.txt").write_text(json.dumps(entry) + "\n")
    (tmp_path / "list.json").write_text('[{"source": "s", "raw": "raw.txt"}]')
    (tmp_path / "memconform.toml").write_text("[parity]\nrows = 'rows.json'\n")
    return tmp_path


@pytest.fixture
def run(project, capsys):
    """Runs a command in the project, and gives its exit code and all that it printed."""

    def run(command, *more):
        with pytest.raises(SystemExit) as end:
            main([*command.split(), *more])
        return end.value.code, "".join(capsys.readouterr())

    return run
