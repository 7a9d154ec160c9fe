"""Builds the docs as a site in build/site, and fails on a broken link or anchor. It needs the extra `docs`.

    python scripts/build_docs.py
    python -m http.server --bind 127.0.0.1 --directory build/site

The site has the repository's layout, so the same links work in both. A link to code or to a folder gets a
page that shows the file, or lists the folder.
"""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PAGES = REPOSITORY / "build/pages"

_CODE_OR_LINK = re.compile(r"(?P<ticks>`+).*?(?P=ticks)|(?<=\]\()(?!\w+:)[^)#\s]+", re.DOTALL)


def copy_pages() -> None:
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(REPOSITORY / "docs", PAGES / "docs")
    for name in ("README.md", "CHANGELOG.md"):
        shutil.copyfile(REPOSITORY / name, PAGES / name)
    for page in list(PAGES.rglob("*.md")):
        text = _CODE_OR_LINK.sub(partial(_on_the_site, page), page.read_text(encoding="utf-8"))
        page.write_text(_for_python_markdown(text), encoding="utf-8")


def _for_python_markdown(text: str) -> str:
    """Unlike GitHub, it takes a bare pipe in a table's code, and needs a blank line after a long item."""
    text = re.sub(r"^\|.*", lambda row: row[0].replace(r"\|", "|"), text, flags=re.MULTILINE)
    return re.sub(r"^( +\S.*\n)(?=\d+\. )", r"\1\n", text, flags=re.MULTILINE)


def _on_the_site(page: Path, link: re.Match[str]) -> str:
    if link["ticks"] or (page.parent / link[0]).is_file():
        return link[0]
    original = (REPOSITORY / page.parent.relative_to(PAGES) / link[0]).resolve()
    if not original.exists():
        sys.exit(f"{page.relative_to(PAGES)} links to {link[0]}, which does not exist")
    return os.path.relpath(_source_page(original), page.parent)


def _source_page(path: Path) -> Path:
    name = path.relative_to(REPOSITORY).as_posix()
    if path.is_dir():
        members = (each for each in sorted(path.iterdir()) if each.name[0] not in "._")
        body = "\n".join(f"- [`{each.name}`]({_source_page(each).name})" for each in members)
    else:
        body = f"`````{path.suffix[1:]}\n{path.read_text(encoding='utf-8', errors='replace')}\n`````"
    page = PAGES / "source" / f"{name.replace('/', '-').lstrip('.')}.md"
    page.parent.mkdir(exist_ok=True)
    page.write_text(f"---\nsearch:\n  exclude: true\n---\n# `{name}`\n\n{body}\n", encoding="utf-8")
    return page


if __name__ == "__main__":
    copy_pages()
    sys.exit(
        subprocess.call([sys.executable, "-m", "zensical", "build", "--clean", "--strict"], cwd=REPOSITORY)
    )
