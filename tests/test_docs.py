"""Whatever points into the manual or out of it leads somewhere."""

import re

import pytest

from tests.support.commands import REPOSITORY
from tests.support.pages import DOCS, PAGES, name_of, prose_of


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each local link, as its file and its anchor."""
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


@pytest.mark.parametrize("page", [*PAGES, REPOSITORY / "CHANGELOG.md"], ids=name_of)
def test_links_resolve(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in anchors_of(file), file


def test_the_navigation_lists_every_page():
    config = (REPOSITORY / "zensical.toml").read_text(encoding="utf-8")
    listed = set(re.findall(r'"(docs/\S+\.md)"', config))
    pages = set(map(name_of, DOCS.rglob("*.md")))
    assert not pages - listed, "add a line for each of these pages under `nav` in zensical.toml"
    assert not listed - pages, "these pages are gone; remove or rename them under `nav` in zensical.toml"


def test_the_pages_that_code_names_exist():
    folders = ("src", "conformance", "scripts", "examples", "benchmarks", "tests")
    files = [file for folder in folders for file in (REPOSITORY / folder).rglob("*.py")]
    named = {
        path
        for file in (REPOSITORY / "pyproject.toml", *files)
        for path in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert named
    assert {path for path in named if not (REPOSITORY / path).exists()} == set()
