"""Run parity on a migration as a user does."""

import re
import shlex
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path
from random import Random
from unittest import mock

from tests.generated.files import APP, write
from tests.generated.right import renamed
from tests.generated.seeds import migration_of
from tests.support.rows import Ran, run

_ROUNDS = 3
_PROPOSED = re.compile(r"The likeliest answer is: (.*)")
_IF_MEANT = re.compile(r"If that is meant, give --field (.*)\.$")
_VERDICTS = {0: "passed", 1: "failed", 2: "undecided"}


@dataclass(frozen=True)
class Outcome:
    """A verdict is parity's own, `refused` if it gave no report, or `crashed`."""

    seed: int
    fault: str | None
    route: tuple
    verdict: str
    # After the answers that were proposed. A fault gets only those that its right migration needs.
    answered: str
    renamed: str | None


def commands(migration, folder):
    """Writes the files. The last command is parity."""
    before, after = write(migration.before, folder, "before"), write(migration.after, folder, "after")
    if not migration.from_snapshot:
        return [["parity", before, "--after", after]]
    snapshot = folder / "snapshot.parquet"
    snapshot.unlink(missing_ok=True)
    return [["snapshot", "take", before, str(snapshot)], ["parity", str(snapshot), "--after", after]]


def _run(*arguments):
    # Loading a user's file leaves it on the path and among the modules.
    with mock.patch.object(sys, "path", list(sys.path)):
        try:
            return run(*arguments)
        except Exception:
            return Ran(-1, "", traceback.format_exc())
        finally:
            sys.modules.pop(Path(APP).stem, None)


def _verdict(ran):
    if ran.code not in _VERDICTS or "Traceback" in ran.err:
        return "crashed"
    return _VERDICTS[ran.code] if ran.out.startswith("{") else "refused"


def _answer_to(question):
    """Where accepting would be rash, parity has the answer only in its words."""
    meant = _IF_MEANT.search(question["question"])
    return question["flags"] or (["--field", meant[1]] if meant else [])


def verdicts(migration, flags=(), rounds=0):
    """The verdict of each round of taking the proposed answers, and all the flags of the last."""
    flags, found = list(flags), []
    with tempfile.TemporaryDirectory() as folder:
        *preparing, parity = commands(migration, Path(folder))
        for command in preparing:
            ran = _run(*command)
            if ran.code and (answer := _PROPOSED.search(ran.err)):  # a snapshot asks by refusing
                ran = _run(*command, *shlex.split(answer[1]))
                found += ["undecided"] * (migration.fault is None)
            if ran.code:
                return [_verdict(ran)], flags
        while True:
            ran = _run(*parity, *flags, "--json", "-")
            found.append(_verdict(ran))
            questions = ran.json["questions"] if found[-1] == "undecided" else []
            answers = [flag for question in questions for flag in _answer_to(question)]
            if not answers or len(found) > rounds:
                return found, flags
            flags += answers


def renamed_of(seed):
    return renamed(migration_of(seed), Random(seed))


def answers_for(migration):
    return verdicts(migration.right or migration, rounds=_ROUNDS)[1]


def outcome_of(seed, *, renaming=False):
    migration = migration_of(seed)
    found, _ = verdicts(migration, rounds=0 if migration.fault else _ROUNDS)
    # A question about something else must not be all that stops a fault.
    if migration.fault and found == ["undecided"] and (answers := answers_for(migration)):
        found += verdicts(migration, answers)[0]
    other = verdicts(renamed_of(seed))[0][0] if renaming and found[0] == "failed" else None
    before, after = migration.layouts
    route = "snapshot" if migration.from_snapshot else before, after
    return Outcome(seed, migration.fault, route, found[0], found[-1], other)
