"""Rows in each format, and a way to run a command on them without starting a process."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from unittest import mock

import typer

from memconform.cli import build_app, main
from memconform.rows import RowMapping, RowReader
from memconform.rows.dumps import DumpSource

ACME = (("tenant", "acme"),)
ANN = (*ACME, ("user", "ann"))
BOB = (*ACME, ("user", "bob"))


def wire(scope):
    return "\x1f".join(part for level in scope for part in level)


def listed(scope):
    return None if scope is None else [list(level) for level in scope]


def entry(id, scope=ACME, text=None, **fields):
    content = f"text of {id}" if text is None else text
    metadata = {"scope_path": wire(scope)}
    return {"id": id, "tenant_id": scope[0][1], "content": content, "metadata": metadata} | fields


def node(id, scope=ACME, text=None, **columns):
    content = f"text of {id}" if text is None else text
    return {
        "id": id,
        "tenant_id": scope[0][1],
        "layer": "semantic",
        "label": "a label",
        "properties": {"content": content, "scope_path": wire(scope)},
        "embedding": "[0.5,0]",
        "importance": 5.5,
        "scope_path": wire(scope),
    } | columns


def vector(id, scope=ACME, **columns):
    return {
        "id": id,
        "tenant_id": scope[0][1],
        "document": f"text of {id}",
        "metadata": {"importance": 10, "scope_path": wire(scope)},
        "scope_path": wire(scope),
    } | columns


def record(id, scope=ACME, text=None, layer="semantic"):
    text = f"text of {id}" if text is None else text
    return {
        "record_id": id,
        "layer": layer,
        "text": text,
        "scope": listed(scope),
        "salience": 0.5,
        "origin": "",
    }


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(json.dumps(cell) if isinstance(cell, dict | list) else cell for cell in row.values())
    return text.getvalue()


def saved(path, content):
    """Text and bytes as they are, a list as JSON lines, a mapping as JSON."""
    if not isinstance(content, str | bytes):
        content = json_lines(content) if isinstance(content, list) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@cache
def _parser(command):
    """Building it anew would be a good part of what a small run costs."""
    return typer.main.get_command(build_app(command))


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    outside_ci = mock.patch.dict("os.environ", GITHUB_ACTIONS="", GITHUB_STEP_SUMMARY="")
    built_once = mock.patch("memconform.cli.build_app", _parser)
    with redirect_stdout(out), redirect_stderr(err), outside_ci, built_once, mock.patch("signal.signal"):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            return Ran(exit.code, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


def dumped(*paths, **mapping):
    """The source of these files, read to its end, and its rows."""
    source = DumpSource(RowReader(*paths, mapping=RowMapping(**mapping)))
    return source, list(source.rows())
