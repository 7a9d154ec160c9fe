"""A small audited history, and ways to spoil an import of it."""

import json

from tests.support.audit_material import assistant, chunk, raw, rows, seen, summary, tool, user, write_list
from tests.support.rows import run, saved

LONG = "".join(f"step {number} of the release. " for number in range(200))
NO_ROWS = ("--ignore", "preview-only", "--ignore", "vector-only")  # a folder cannot have these sessions
TOOL_RESULT = user("r1", [{"type": "tool_result", "content": "ok"}])
RAWS = {
    "ann": raw(
        summary("Plans"), "a1", assistant("a2", tool("Bash")), TOOL_RESULT, assistant("a3", LONG), "a4"
    ),
    "bob": raw(user("b1", "continue"), assistant("b2", "Zoë \ud83d"), user("b3", "continue")),
    "torn": raw("t1", b'{"type": "us', "t2"),
}


class Audited:
    """A record of two lossless sessions and one of each lesser kind, and their files."""

    def __init__(self, folder, raws):
        self.folder, self.state = folder, folder / "state.json"
        self.projects = folder / "projects"
        (self.projects / "app").mkdir(parents=True)
        for source, content in raws.items():
            saved(self.file(source), content)
        self.listed = write_list(
            folder,
            *(seen(source, raw=f"projects/app/{source}.jsonl") for source in raws),
            seen("cleaned", preview=rows("c1", "c2")),
            seen("evicted", vectors=[chunk(1, "User: second\n"), chunk(0, "User: first\n")]),
            seen("vanished"),
        )
        assert run("audit", "run", self.state, self.listed, 1, "--jobs", 1).code == 0

    def file(self, source):
        return self.projects / "app" / f"{source}.jsonl"

    def export(self, *options, output="export.jsonl"):
        stores = options or ("--observations", self.listed)
        return run("audit", "export", self.state, *stores, "--output", self.folder / output)

    def exported(self, output="export.jsonl"):
        return [json.loads(line) for line in (self.folder / output).read_bytes().splitlines()]

    def rows(self, *, with_position=False):
        """A right import."""
        assert self.export().code == 0
        return self.exported() if with_position else dropping(self.exported(), "position")

    def verify(self, imported, *options):
        if isinstance(imported, list):
            imported = saved(self.folder / "imported.jsonl", imported)
        return run("audit", "verify", self.state, imported, *options, "--json", "-")


def faults(ran):
    assert ran.code == (1 if ran.json["faults"] else 0), ran.err
    return [(fault["kind"], fault["source"], fault["entry"]) for fault in ran.json["faults"]]


def answers(ran):
    """The flags of each question of an undecided run."""
    assert (ran.code, ran.json["verdict"], ran.json["passed"]) == (2, "undecided", False), ran.err
    assert "Import UNDECIDED" in ran.err
    return [" ".join(question["flags"]) for question in ran.json["questions"]]


def dropping(rows, *fields):
    return [{key: value for key, value in row.items() if key not in fields} for row in rows]


def edited(rows, which, **fields):
    return [row | fields if row["uuid"] == which else row for row in rows]


def without(rows, *uuids):
    return [row for row in rows if row["uuid"] not in uuids]
