"""The migration guide and the pages on rows and parity do what they show."""

import re
import shlex
import shutil
import textwrap
import tomllib

import pytest

from memconform.gate.config import read_config
from scripts.corpora import sessions
from tests.support.commands import REPOSITORY
from tests.support.legacy_service import legacy_service
from tests.support.pages import assert_shows, blocks, follow
from tests.support.rows import run, saved

EXAMPLE = REPOSITORY / "examples/migration"


@pytest.mark.needs("redis-server", "postgres")
def test_the_guide_goes_from_red_to_green(tmp_path, redis_url, postgres_url):
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    redirects = ["> memconform.toml", ">> memconform.toml"]
    ran, codes = follow(
        "tutorials/migration.md", tmp_path, redirects, REDIS_URL=redis_url, POSTGRES_URL=postgres_url
    )
    assert codes == [0, 0, 0, 0, 1, 0, 0], ran.stderr
    assert read_config(tmp_path / "trial/memconform.toml") == read_config(EXAMPLE / "live.toml")
    outputs = ran.stdout + ran.stderr + (tmp_path / "trial/gate.html").read_text()
    assert not any(re.search(r":([^:/]+)@", url)[1] in outputs for url in (redis_url, postgres_url))


@pytest.mark.needs("redis-server", "postgres")
def test_the_guide_for_agentibridge_alone_ends_with_a_verified_import(tmp_path, redis_url, postgres_url):
    with legacy_service(tmp_path / "home", redis_url=redis_url, postgres_url=postgres_url) as service:
        sessions.play(sessions.DEMO, service, tmp_path / "projects")
    trial = shutil.copytree(EXAMPLE, tmp_path / "trial")
    stores = {"TRANSCRIPTS": str(tmp_path / "projects"), "REDIS_URL": redis_url, "POSTGRES_URL": postgres_url}
    ran, codes = follow("tutorials/history.md", trial, ["> shown.toml", "> memconform.toml"], **stores)
    assert codes == [0] * 6, ran.stderr
    assert (trial / "shown.toml").read_text() in (trial / "accepted.toml").read_text()


def test_the_guide_quotes_the_example():
    [(_, code)] = blocks("tutorials/migration.md", "python")
    assert textwrap.indent(code, "    ") in (EXAMPLE / "first_attempt.py").read_text()


def test_the_example_passes_on_dumps(tmp_path):
    """The guide's test has run its conformance part."""
    config = (EXAMPLE / "memconform.toml").read_text()
    assert (
        tomllib.loads(config)["conformance"]
        == tomllib.loads((EXAMPLE / "live.toml").read_text())["conformance"]
    )
    config = re.sub(r"\[conformance\].*?\n\n|forbid_skips = true", "", config, flags=re.S)
    config = re.sub(r'"(?=\.\./|migration\.py|accepted\.toml)', f'"{EXAMPLE}/', config)
    assert run("gate", saved(tmp_path / "memconform.toml", config)).code == 0


@pytest.mark.parametrize("page", ["reference/symfonic.md"])
def test_the_pages_show_real_output(page, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    for _, block in blocks(page, "console"):
        ran = run(*shlex.split(block.partition("\n")[0])[2:])
        assert ran.code == ("FAILED" in block)
        assert_shows(block, ran.out)
    for _, code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        ("guides/snapshots.md", [0, 0, 0, 0, 1]),
        ("reference/audit.md", [0, 0, 0, 1]),
        ("reference/verify.md", [0, 0, 0, 1]),
    ],
)
def test_the_pages_on_the_demo_corpus_show_real_output(page, codes, tmp_path):
    shutil.copytree(REPOSITORY / "corpora", tmp_path / "corpora")
    ran, found = follow(page, tmp_path)
    assert found == codes, ran.stderr


def test_the_configs_on_the_gate_page_are_valid(tmp_path):
    smallest, larger, in_project, answers, policy = (text for _, text in blocks("guides/gate.md", "toml"))
    for config in (larger, in_project, policy):
        assert read_config(saved(tmp_path / "memconform.toml", config)).parity.rows
    answered = read_config(saved(tmp_path / "answered.toml", smallest + answers))
    assert answered.parity.fields == {"metadata.topic": "value.about"}
