"""Mend a planted fault by parity's repair list, as a user's script would."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

from tests.generated.layouts import OWNERS
from tests.generated.memories import a_uuid
from tests.generated.running import answers_for, verdicts
from tests.generated.seeds import migration_of

_OF_THE_TARGET = ("id", "old id", "stamp", "harmless", "vector")


def is_in_rows(migration):
    """Another layout or setting cannot be mended row by row."""
    return migration.fault and replace(migration.after, rows=()) == replace(migration.right.after, rows=())


def _is_named(row, line):
    """A layout may show only some levels, and in other words."""
    owners = {str(row[role]) for role in OWNERS if row.get(role) is not None}
    return str(row["id"]) == line["id"] and owners.issuperset(
        id for kind, id in line["scope"] or () if kind in OWNERS
    )


def _copy_of(old, right, dice):
    def content(row):
        return {role: value for role, value in row.items() if role not in _OF_THE_TARGET}

    alike = [row for row in right.after.rows if content(row) == content(old)]
    if right.ids != "minted":
        return next(row for row in alike if row.get("old id", row["id"]) == old["id"])
    return alike[0] | {"id": dice.randrange(10**6, 10**9) if type(alike[0]["id"]) is int else a_uuid(dice)}


def _place(row, side):
    """What a write replaces a row by. Only a namespace is a part of that."""
    parts = {part for group in side.namespace for part in group}
    return [str(row.get(role)) for role in ("id", *filter(parts.__contains__, OWNERS))]


def _mended(migration, lines, dice):
    side, rows = migration.after, list(migration.after.rows)
    for line in lines:
        if line["action"] == "delete":
            rows = [row for row in rows if not _is_named(row, line)]
        else:
            [old] = [row for row in migration.before.rows if _is_named(row, line)]
            new = _copy_of(old, migration.right, dice)
            rows = [*(row for row in rows if _place(row, side) != _place(new, side)), new]
    return replace(migration, after=replace(migration.after, rows=rows))


def verdict_after_repair(seed):
    """None unless the seed has a fault in rows that fails, and the rows have ids that parity knows."""
    if not is_in_rows(migration := migration_of(seed)):
        return None
    answers = answers_for(migration)
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "repair.jsonl")
        if verdicts(migration, [*answers, "--repair", str(listed)])[0] != ["failed"]:
            return None
        lines = list(map(json.loads, listed.read_text().splitlines()))
    if any(line["id"] is None for line in lines):
        return None
    return verdicts(_mended(migration, lines, Random(seed)), answers)[0][-1]
