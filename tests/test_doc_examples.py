"""A program or a command that follows the docs works: their code runs, and the names in them exist."""

import ast
import builtins
import doctest
import pkgutil
import re
import shlex
import shutil
import subprocess
import symtable
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import distribution

import pytest
import typer

from memconform.cli import build_app
from tests.support.commands import REPOSITORY, memconform
from tests.support.pages import DOCS, PAGES, blocks, name_of, prose_of

DOTTED_NAME = re.compile(r"(?<![\w./-])memconform(?:_suite)?(?:\.\w+)+(?::\w+)?")
COMMAND = re.compile(r"(?:^|[$&|;] |bin/|python -m |run: )memconform ([^\n|&;#]*)", re.M)


def cases(found_in):
    """What `found_in` gives for any page, once. Finding nothing means that its pattern is out of date."""
    pages = {each: page for page in PAGES for each in found_in(page)}
    assert pages
    return [pytest.param(each, id=name_of(page)) for each, page in pages.items()]


def python_blocks(page):
    return [code for _, code in blocks(page, "python", "py")]


def code_spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def is_fragment(code):
    """Whether it uses a name that it does not define."""
    tables = [symtable.symtable(code, "block", "exec")]
    defined = {
        name.get_name() for name in tables[0].get_symbols() if name.is_assigned() or name.is_imported()
    }
    for table in tables:
        tables += table.get_children()
    used = {name.get_name() for table in tables for name in table.get_symbols() if name.is_global()}
    return bool(used - defined - set(dir(builtins)))


def imports_of(code):
    nodes = ast.walk(ast.parse(code))
    return "\n".join(ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))


def runnable_parts(page):
    """Each block, or the imports of a fragment. A block that is not Python fails here."""
    return filter(None, (imports_of(code) if is_fragment(code) else code for code in python_blocks(page)))


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    """A checkout's corpora, and what the docs' commands make before their examples use it."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(REPOSITORY / "corpora", folder / "corpora")
    shutil.copytree(REPOSITORY / "corpora/demo", folder / "corpus")
    assert memconform("init", cwd=folder).returncode == 0
    return folder


@pytest.mark.parametrize("code", cases(runnable_parts))
def test_a_program_runs_and_a_fragment_finds_its_imports(code, readers_folder):
    ran = subprocess.run([sys.executable, "-c", code], cwd=readers_folder, capture_output=True, text=True)
    assert ran.returncode == 0, f"{code}\n{ran.stderr}"


@pytest.mark.parametrize("session", cases(lambda page: [text for _, text in blocks(page, "pycon")]))
def test_an_interactive_session_gives_what_it_shows(session):
    test = doctest.DocTestParser().get_doctest(session, {}, "session", None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried and not failed


def dotted_names(page):
    others = {"memconform.toml", *(entry.group for entry in distribution("memconform").entry_points)}
    return sorted(set(DOTTED_NAME.findall(page.read_text(encoding="utf-8"))) - others)


@pytest.mark.parametrize("name", cases(dotted_names))
def test_a_dotted_name_resolves(name):
    assert pkgutil.resolve_name(name) is not None


def names_in_the_table_of_admission():
    for module, names in re.findall(r"^\| `(\w+)` \| (.*)", prose_of(DOCS / "reference/admission.md"), re.M):
        listed = re.match(r"(`[^`]+`(, )?)+", names)[0]  # what follows describes them
        for name in re.findall(r"`(\w+)", listed):
            yield f"memconform.{module}", name


def classes_and_calls(text):
    found = re.findall(
        r"\b[A-Z][a-z]\w*|(?<![\w.])\w+(?=\()", re.sub(r'".*?"', "", " ".join(code_spans(text)))
    )
    return sorted(set(found) - {*dir(builtins), "Executor", "InputError", "Path", "with_status"})


def names_without_their_module():
    """Some pages name a module once, and then what it has."""
    yield from names_in_the_table_of_admission()
    for page, start, module in [
        ("reference/capability.md", "", "memconform.capability"),
        ("reference/audit.md", "## From Python", "memconform.source_audit"),
        ("guides/checking.md", "## From Python", "memconform_suite"),
    ]:
        text = prose_of(DOCS / page)
        names = classes_and_calls(text.split(start)[1].partition("\n## ")[0] if start else text)
        assert names
        yield from ((module, name) for name in names)


@pytest.mark.parametrize(("module", "name"), list(names_without_their_module()))
def test_a_name_is_in_the_module_that_its_page_gives(module, name):
    assert hasattr(import_module(module), name)


def command_lines(page):
    texts = [text for _, text in blocks(page, "console", "sh", "yaml", "")] + code_spans(prose_of(page))
    return [line for text in texts for line in COMMAND.findall(text.replace("\\\n", " "))]


@cache
def all_commands():
    return typer.main.get_command(build_app())


def mistakes_in(line):
    command, words = all_commands(), shlex.split(line)
    while getattr(command, "commands", None) and words and not words[0].startswith("-"):
        name = words.pop(0)
        if name not in command.commands:
            return [name]
        command = command.commands[name]
    known = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
    flags = [word.strip("[]").partition("=")[0] for word in words if re.match(r"\[?--?[a-z]", word)]
    return [flag for flag in flags if flag not in known]


@pytest.mark.parametrize("line", cases(command_lines))
def test_a_command_line_names_a_real_command_and_its_flags(line):
    assert mistakes_in(line) == [], line


def test_a_wrong_command_or_flag_would_be_found():
    assert mistakes_in("audit exprot STATE") == ["exprot"]
    assert mistakes_in("gate --after=x --json - --exec 'node --version'") == ["--after", "--exec"]
