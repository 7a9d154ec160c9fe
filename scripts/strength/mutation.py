"""Measure how many mutants of the reference the rules alone kill, and print those that survive.

Verdicts are kept under build/mutation until a source file changes, so a stopped run resumes.
Do not edit the source during a run.
"""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from memconform_suite.rules import rules_of
from scripts.strength import killing, replay
from scripts.strength.mutants import Mutant, mutants_of
from scripts.strength.targets import PACKAGE, families_by_module

KILLED, UNREACHED = "killed", "unreached"


@cache
def _verdict_folder() -> Path:
    folders = (PACKAGE, replay.REPOSITORY / "conformance", Path(__file__).parent)
    sources = b"".join(file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py")))
    folder = replay.REPOSITORY / "build" / "mutation" / hashlib.sha256(sources).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _verdict_file(mutant: Mutant) -> Path:
    return _verdict_folder() / hashlib.sha256(mutant.source.encode()).hexdigest()[:24]


@cache
def _trials_of(family: str) -> list[killing.Trial]:
    files = [PACKAGE / module for module, families in families_by_module().items() if family in families]
    trials = [killing.Trial(rule, case) for rule in rules_of(family) for case in replay.cases_of(rule)]
    return killing.traced(trials, files)


def judge(file: Path, families: Sequence[str], jobs: int) -> dict[Mutant, str]:
    """Each mutant of the module: killed, survived, or in a statement that no case reaches."""
    mutants = mutants_of(file.read_text(encoding="utf-8"))
    if pending := [mutant for mutant in mutants if not _verdict_file(mutant).exists()]:
        trials = [trial for family in families for trial in _trials_of(family)]
        reached = []
        for mutant in pending:
            if any(killing.reaches(trial, str(file), mutant) for trial in trials):
                reached.append(mutant)
            else:
                _verdict_file(mutant).write_text(UNREACHED)
        for mutant, verdict in killing.verdicts(file, reached, trials, jobs):
            _verdict_file(mutant).write_text(verdict if verdict == killing.SURVIVED else KILLED)
    return {mutant: _verdict_file(mutant).read_text() for mutant in mutants}


def _summary(counts: Counter[str]) -> str:
    return (
        f"{counts[KILLED]} of {counts.total()} killed ({counts[KILLED] / (counts.total() or 1):.1%}), "
        f"{counts[killing.SURVIVED]} survived, {counts[UNREACHED]} {UNREACHED}"
    )


def main() -> None:
    modules = families_by_module()
    arguments = replay.parser(__doc__)
    arguments.add_argument("modules", nargs="*", help="such as admission.py or source_audit/; default: all")
    options = arguments.parse_args()
    for prefix in options.modules:
        if not any(module.startswith(prefix) for module in modules):
            arguments.error(f"no module of the reference begins with {prefix}")
    replay.use_memory_for_workdirs()
    total = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch  # a mutant that is stopped leaves its workdir behind
        for module, families in modules.items():
            if not module.startswith(tuple(options.modules) or ""):
                continue
            if verdicts := judge(PACKAGE / module, families, options.jobs):
                print(f"{module}: {_summary(Counter(verdicts.values()))}", flush=True)
            for mutant, verdict in verdicts.items():
                if verdict != KILLED:
                    print(f"  {verdict}, line {mutant.line} in {mutant.function}: {mutant.change}")
            total.update(verdicts.values())
    print(f"all: {_summary(total)}")


if __name__ == "__main__":
    main()
