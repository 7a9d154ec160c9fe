"""The tutorials and guides on parity, and the README's first example, do what they show.

Their `pip` lines are not run. Each stands for an environment that the tests already have.
"""

import sys
import textwrap

import pytest

from tests.support.commands import REPOSITORY
from tests.support.pages import assert_shows, blocks, follow
from tests.support.programs import OLD_CHROMA_PYTHON

MEM0, UPGRADE = "tutorials/mem0-to-langgraph.md", "tutorials/upgrade.md"
CHAT = "tutorials/chat-to-postgres.md"


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    return tmp_path


@pytest.mark.needs("sqlite-extensions")
def test_a_mem0_user_goes_from_red_to_green_and_sees_what_the_readme_shows(checkout):
    ran, codes = follow(MEM0, checkout, MEM0_DIR=str(checkout / "mem0-home"))
    assert codes == [0] * 4 + [1] + [0] * 4, ran.stderr
    [(_, in_readme)] = blocks("../README.md", "console")
    assert in_readme.partition("\n")[0] in (REPOSITORY / "docs" / MEM0).read_text().splitlines()
    assert_shows(in_readme, ran.stdout)


@pytest.mark.needs("chromadb-0.5")
def test_an_upgrade_in_place_goes_from_red_to_green(checkout):
    ran, codes = follow(UPGRADE, checkout, pythons=[OLD_CHROMA_PYTHON, sys.executable])
    assert codes == [0] * 8 + [1] + [0] * 3, ran.stderr


def test_a_chat_agent_goes_from_red_to_green_and_resumes(checkout, postgres_url):
    ran, codes = follow(CHAT, checkout, POSTGRES_URL=postgres_url)
    assert codes == [0] * 4 + [1] + [0] * 3, ran.stderr
    for _, code in blocks(CHAT, "python"):
        assert textwrap.indent(code, " " * 4) in (checkout / "trial/migrate.py").read_text()


def test_a_rollout_goes_from_the_first_copy_to_the_cut_over(checkout):
    ran, codes = follow("guides/rollout.md", checkout)
    assert codes == [0] * 9 + [1] + [0] * 4, ran.stderr


def test_the_parity_guide_shows_each_verdict_and_a_waiver(checkout):
    ran, codes = follow("guides/parity.md", checkout, ["> waivers.toml"])
    assert codes == [0] * 5 + [1, 2, 0, 0], ran.stderr


def test_the_guide_to_conversations_shows_a_wrong_order_and_a_wrong_link(checkout):
    ran, codes = follow("guides/conversations.md", checkout, ["> waivers.toml"])
    assert codes == [0] * 3 + [1, 0, 1], ran.stderr


def test_the_mem0_tutorial_quotes_its_example():
    [(_, code)] = blocks(MEM0, "python")
    assert (
        textwrap.indent(code, " " * 8) in (REPOSITORY / "examples/mem0_to_langgraph/migrate.py").read_text()
    )
