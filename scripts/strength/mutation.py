"""Mutate the reference's decisions, and count the mutants that the suite alone kills.

Fails if a mutant survives that scripts/strength/plans does not explain. Verdicts are kept under
build/mutation until a source file changes, so a run can be stopped and resumed.
"""

import hashlib
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from memconform_suite.rules import rules_of
from scripts.strength import killing, replay
from scripts.strength.mutants import Mutant, mutants_of
from scripts.strength.plan import Target, read_plan

PAGE = replay.REPOSITORY / "docs" / "survivors.md"
VERDICTS = replay.REPOSITORY / "build" / "mutation"
UNEXPLAINED, UNREACHED = "unexplained", "unreached"


@dataclass(frozen=True)
class Score:
    target: Target
    mutants: int
    survivors: list[Mutant]
    unreached: list[Mutant]  # the survivors in statements that no case runs

    def kind_of(self, survivor: Mutant) -> str:
        excuse = self.target.excuse(survivor.function, survivor.change)
        if excuse is None:
            return UNEXPLAINED
        return UNREACHED if survivor in self.unreached and excuse.kind != "gap" else excuse.kind

    @property
    def counts(self) -> Counter[str]:
        return Counter(map(self.kind_of, self.survivors), killed=self.mutants - len(self.survivors))

    def remarks(self) -> list[str]:
        """Where the plan and the run disagree."""
        alive = {(mutant.function, mutant.change) for mutant in self.survivors}
        listed = [(excuse.function, line) for excuse in self.target.survivors for line in excuse.lines]
        unexplained = (mutant for mutant in self.survivors if self.kind_of(mutant) == UNEXPLAINED)
        return [
            *(f"unexplained, line {each.line} in {each.function}: {each.change}" for each in unexplained),
            *(
                f"listed, but no survivor, in {name}: {line}"
                for name, line in listed
                if (name, line) not in alive
            ),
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

    def _verdict(self, mutant: Mutant) -> str:
        file = self._verdict_file(mutant)
        return file.read_text() if file.exists() else ""

    def score(self, target: Target, *, recheck: bool) -> Score:
        file = self._package / target.module
        mutants = mutants_of(file.read_text(encoding="utf-8"), target.leave_out)
        if pending := [mutant for mutant in mutants if not self._verdict(mutant)]:
            trials = [trial for family in target.families for trial in self._trials_of(family)]
            for mutant in pending:
                if not any(killing.reaches(trial, str(file), mutant) for trial in trials):
                    self._verdict_file(mutant).write_text(UNREACHED)
            # A survivor costs as much as a whole check, and counting it untried can only lower the score.
            # Two mutants may read alike, though, and then the plan cannot say which of them it means.
            alike = Counter((each.function, each.change) for each in mutants)
            listed = {key for key, count in alike.items() if count == 1 and target.excuse(*key)}
            wanted = (each for each in pending if recheck or (each.function, each.change) not in listed)
            untried = [mutant for mutant in wanted if not self._verdict(mutant)]
            for mutant, verdict in killing.verdicts(file, untried, trials, self._jobs):
                self._verdict_file(mutant).write_text(verdict)
        survivors = [each for each in mutants if self._verdict(each) in ("", killing.SURVIVED, UNREACHED)]
        return Score(
            target, len(mutants), survivors, [each for each in survivors if self._verdict(each) == UNREACHED]
        )


def page(scores: list[Score]) -> str:
    lines = [
        "# Surviving mutants",
        "",
        "<!-- Written by `python -m scripts.strength.mutation`, from scripts/strength/plans. -->",
        "",
        "Each mutant of the reference that passes the whole suite, with the reason why it may.",
        "The reasons are model-labelled. [Strength](strength.md) has the method and the totals.",
    ]
    for score in scores:
        lines += [
            "",
            f"## `{score.target.module}`",
            "",
            f"Killed: {score.counts['killed']} of {score.mutants}.",
        ]
        lines += [f"Not mutated: `{name}` ({why})." for name, why in score.target.leave_out.items()]
        if score.survivors:
            lines += ["", "| function | mutated lines | why they survive |", "|---|---|---|"]
        for excuse in score.target.survivors:
            mutated = "<br>".join(f"`` {line} ``" if "`" in line else f"`{line}`" for line in excuse.lines)
            cells = (f"`{excuse.function}`", mutated, f"{excuse.kind.capitalize()}: {excuse.why}.")
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def _summary(counts: Counter[str]) -> str:
    others = "".join(f", {count} {kind}" for kind, count in sorted(counts.items()) if kind != "killed")
    return f"{counts['killed']} of {counts.total()} killed ({counts['killed'] / counts.total():.1%}){others}"


def main() -> int:
    plan = read_plan()
    arguments = replay.parser(__doc__)
    arguments.add_argument("modules", nargs="*", help="such as admission.py or source_audit/; default: all")
    arguments.add_argument("--recheck", action="store_true", help="also run the survivors that are listed")
    options = arguments.parse_args()
    for prefix in options.modules:
        if not any(target.module.startswith(prefix) for target in plan):
            arguments.error(f"no plan has a module that begins with {prefix}")
    targets = [target for target in plan if target.module.startswith(tuple(options.modules) or "")]
    replay.use_memory_for_workdirs()
    scores = []
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch  # a mutant that is stopped leaves its workdir behind
        # A copy, so that the checkout may be edited meanwhile.
        package = shutil.copytree(replay.REPOSITORY / "src" / "memconform", Path(scratch, "memconform"))
        sys.path.insert(0, scratch)
        run = Run(package, targets, options.jobs)
        for target in targets:
            scores.append(score := run.score(target, recheck=options.recheck))
            print(f"{target.module}: {_summary(score.counts)}", *score.remarks(), sep="\n  ", flush=True)
    total = sum((score.counts for score in scores), Counter[str]())
    print(f"all mutants: {_summary(total)}")
    del total[UNREACHED], total["wording"]
    print(f"without wording and unreached code: {_summary(total)}")
    if any(score.remarks() for score in scores):
        print("close each gap with a case, or bring scripts/strength/plans up to date", file=sys.stderr)
        return 1
    if targets == plan:
        PAGE.write_text(page(scores), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
