"""Mutate the reference's decisions, and count the mutants that the suite alone kills.

Fails if under 95% are killed, or if mutation.toml does not explain a survivor. Verdicts are kept under
build/mutation until a source file changes, so a run can be stopped and resumed.
"""

import hashlib
import shutil
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from memconform_suite.rules import rules_of
from scripts.strength import killing, replay
from scripts.strength.mutants import Mutant, mutants_of

PLAN = Path(__file__).with_suffix(".toml")
PAGE = replay.REPOSITORY / "docs" / "survivors.md"
VERDICTS = replay.REPOSITORY / "build" / "mutation"
GOAL = 0.95


@dataclass(frozen=True)
class Excuse:
    """Why the survivors in a function whose mutated line holds one of the fragments are no gap."""

    function: str
    fragments: list[str]
    kind: str  # "equivalent" or "outside the contract"
    why: str

    def covers(self, mutant: Mutant) -> bool:
        return mutant.function == self.function and any(part in mutant.change for part in self.fragments)


@dataclass
class Target:
    module: str
    families: list[str]
    leave_out: dict[str, str] = field(default_factory=dict)
    survivors: list[Excuse] = field(default_factory=list)

    def excuse(self, mutant: Mutant) -> Excuse | None:
        return next((excuse for excuse in self.survivors if excuse.covers(mutant)), None)


@dataclass(frozen=True)
class Score:
    target: Target
    mutants: int
    survivors: list[Mutant]
    unreached: list[Mutant]  # those of the survivors whose statement no case runs


def read_plan() -> list[Target]:
    return [
        Target(module, **{**table, "survivors": [Excuse(**each) for each in table.get("survivors", ())]})
        for module, table in tomllib.loads(PLAN.read_text(encoding="utf-8")).items()
    ]


def _digest_of_sources(*folders: Path) -> str:
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


class Run:
    def __init__(self, package: Path, targets: list[Target], jobs: int) -> None:
        self._package, self._targets, self._jobs = package, targets, jobs
        self._verdicts = VERDICTS / _digest_of_sources(package, replay.REPOSITORY / "conformance")
        self._verdicts.mkdir(parents=True, exist_ok=True)
        self._trials: dict[str, list[killing.Trial]] = {}

    def _trials_of(self, family: str) -> list[killing.Trial]:
        if family not in self._trials:
            files = [self._package / target.module for target in self._targets if family in target.families]
            trials = [
                killing.Trial(rule, case) for rule in rules_of(family) for case in replay.cases_of(rule)
            ]
            self._trials[family] = killing.traced(trials, files)
        return self._trials[family]

    def _verdict_file(self, mutant: Mutant) -> Path:
        return self._verdicts / hashlib.sha256(mutant.source.encode()).hexdigest()[:24]

    def score(self, target: Target) -> Score:
        file = self._package / target.module
        mutants = mutants_of(file.read_text(encoding="utf-8"), target.leave_out)
        if untried := [mutant for mutant in mutants if not self._verdict_file(mutant).exists()]:
            trials = [trial for family in target.families for trial in self._trials_of(family)]
            for mutant, verdict in killing.verdicts(file, untried, trials, self._jobs):
                self._verdict_file(mutant).write_text(verdict)
        verdicts = {mutant: self._verdict_file(mutant).read_text() for mutant in mutants}
        survivors = [
            mutant for mutant in mutants if verdicts[mutant] in (killing.SURVIVED, killing.UNREACHED)
        ]
        unreached = [mutant for mutant in mutants if verdicts[mutant] == killing.UNREACHED]
        return Score(target, len(mutants), survivors, unreached)


def page(scores: list[Score]) -> str:
    lines = [
        "# Surviving mutants",
        "",
        "<!-- Written by `python -m scripts.strength.mutation`, from scripts/strength/mutation.toml. -->",
        "",
        "Each mutant of the reference that passes the whole suite, with the reason why that is right.",
        "[Strength](strength.md) has the method and the total.",
    ]
    for score in scores:
        killed = score.mutants - len(score.survivors)
        lines += ["", f"## `{score.target.module}`", "", f"Killed: {killed} of {score.mutants}."]
        lines += [f"Not mutated: `{name}` ({why})." for name, why in score.target.leave_out.items()]
        if score.survivors:
            lines += ["", "| function | mutated line | why it survives |", "|---|---|---|"]
        for mutant in score.survivors:
            excuse = score.target.excuse(mutant)
            why = f"{excuse.kind.capitalize()}: {excuse.why}" if excuse else "Not explained."
            cells = (f"`{mutant.function}`", f"`{mutant.change}`", why)
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def main() -> int:
    plan = read_plan()
    arguments = replay.parser(__doc__)
    arguments.add_argument("modules", nargs="*", help="such as admission.py or source_audit/; default: all")
    options = arguments.parse_args()
    for prefix in options.modules:
        if not any(target.module.startswith(prefix) for target in plan):
            arguments.error(f"{PLAN.name} has no module that begins with {prefix}")
    targets = [target for target in plan if target.module.startswith(tuple(options.modules) or "")]
    replay.use_memory_for_workdirs()
    scores, unexplained = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch  # a mutant that is stopped leaves its workdir behind
        # A copy, so that the checkout may be edited meanwhile.
        package = shutil.copytree(replay.REPOSITORY / "src" / "memconform", Path(scratch, "memconform"))
        sys.path.insert(0, scratch)
        run = Run(package, targets, options.jobs)
        for target in targets:
            scores.append(score := run.score(target))
            print(f"{target.module}: {score.mutants - len(score.survivors)} of {score.mutants} killed")
            for mutant in score.survivors:
                if not target.excuse(mutant):
                    unexplained += 1
                    state = "unreached" if mutant in score.unreached else "survived"
                    print(f"  {state}, line {mutant.line} in {mutant.function}: {mutant.change}")
            sys.stdout.flush()
    total = sum(score.mutants for score in scores)
    killed = total - sum(len(score.survivors) for score in scores)
    print(f"{killed} of {total} killed ({killed / total:.1%}); {unexplained} survivors unexplained")
    if targets == plan:
        PAGE.write_text(page(scores), encoding="utf-8")
    return 1 if unexplained or (targets == plan and killed < GOAL * total) else 0


if __name__ == "__main__":
    sys.exit(main())
