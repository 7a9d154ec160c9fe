"""No output holds a secret, and no report file holds a memory that an exception quoted."""

import json

import pytest

from tests.memconform.cli.conftest import MEMORY

TALKATIVE = """
class Adapter:
    def __init__(self, workdir, **options):
        self.options = options

    def admit(self, entries):
        print("connecting with", self.options)
        raise OSError(f"no way in with {' '.join(self.options.values())}; lost {entries[:1]}")
"""
EXCLUDING = """
class Adapter:
    def __init__(self, workdir): ...

    def admit(self, entries):
        excluded = [{"id": entry["id"], "reason": f"bad float: {entry['content']}"} for entry in entries]
        return {"admitted": [], "excluded": excluded}
"""


def test_secrets_of_a_config_reach_no_output_of_any_process(project, run, monkeypatch):
    (project / "store.py").write_text(TALKATIVE)
    (project / "memconform.toml").write_text("""
        [adapter]
        factory = "store.py:Adapter"
        [adapter.options]
        dsn = "host=h password='Hush1 Hush2'"
        url = "redis://:Hush3@h"
        api_key = "Hush4"
        account = "${ACCOUNT}"
        [parity]
        rows = "rows.json"
        [conformance]
        profile = "quick"
        jobs = 2
    """)
    monkeypatch.setenv("ACCOUNT", "Hush5-Hush6")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "out/summary")
    code, said = run("gate --json out/json --junit out/junit --html out/html --show-values")
    saved = list(project.glob(".memconform/**/*.json"))
    assert (code, bool(saved)) == (1, True), said
    for text in (said, *(path.read_text() for path in (*project.glob("out/*"), *saved))):
        assert "no way in" in text
        assert "Hush" not in text


@pytest.mark.parametrize(
    "command",
    [
        "gate",
        "gate a",
        "replay",
        "check",
        "check --jobs",
        "snapshot record",
        "audit report",
        "gate --json",
        "",
    ],
)
@pytest.mark.parametrize("password", ["hush", "Hush//'1234"])
def test_a_url_in_the_wrong_place_is_not_echoed(command, password, run):
    code, said = run(command, f"postgresql://ann:{password}@127.0.0.1:1/db")
    assert code == 2
    assert "hush" not in said.lower()


def test_a_password_that_is_a_common_word_does_not_garble_our_messages(run, monkeypatch):
    monkeypatch.setenv("OTHER_URL", "postgresql://ann:server@host/db")
    _, said = run("audit scan state postgresql://ann:postgres@127.0.0.1:1/db")
    assert "a server's URL goes after --redis or --postgres" in said


def test_admitted_records_stay_exact(project, run, monkeypatch):
    monkeypatch.setenv("API_KEY", MEMORY)
    assert run("admit rows.json --json out")[0] == 0
    assert json.loads((project / "out").read_text())["admitted"][0]["text"] == MEMORY


@pytest.mark.parametrize("part", ["[parity]\nrows = 'rows.json'", "[snapshots]\ncorpus = '.'"])
def test_only_the_terminal_shows_a_quoted_memory_unless_the_user_asks(part, project, run):
    run("snapshot record .")
    (project / "store.py").write_text(TALKATIVE)
    (project / "memconform.toml").write_text(f"[adapter]\nfactory = 'store.py:Adapter'\n{part}")
    code, said = run("gate --json out/json --junit out/junit --html out/html")
    assert (code, MEMORY in said) == (1, True)
    for report in ("json", "junit", "html"):
        text = (project / "out" / report).read_text()
        assert "admit() raised OSError" in text
        assert MEMORY not in text
    run("gate --json out/json --show-values")
    assert MEMORY in (project / "out/json").read_text()


def test_a_reason_for_excluding_does_not_carry_a_memory_into_a_report(project, run):
    (project / "store.py").write_text(EXCLUDING)
    for flags, is_shown in (([], False), (["--show-values"], True)):
        assert run("parity rows.json --adapter store.py:Adapter --json out", *flags)[0] == 1
        assert (MEMORY in (project / "out").read_text()) == is_shown
