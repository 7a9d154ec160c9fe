"""Hold parity to generated migrations: no fault may pass, and no right migration may fail."""

import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from scripts.strength import replay
from tests.generated import conversations
from tests.generated.repairing import verdict_after_repair
from tests.generated.running import Outcome, answers_for, commands, outcome_of, renamed_of
from tests.generated.seeds import migration_of

RENAMED_EVERY = 7  # a renaming costs one more run
MOST_SEEDS_SHOWN = 40

Test = Callable[[Outcome], bool]
# Each with the heading of its column.
FLAWS: dict[tuple[str, str], Test] = {
    ("pass", "faults that pass"): lambda o: bool(o.fault) and o.verdict == "passed",
    ("pass later", "faults that pass after the answers that their right migration needs"): (
        lambda o: bool(o.fault) and o.verdict != "passed" == o.answered
    ),
    ("pass renamed", "renamings that turn a failure into a pass"): lambda o: o.renamed == "passed",
    ("fail", "right migrations that fail"): lambda o: not o.fault and o.verdict == "failed",
    ("stuck", "other right migrations that do not pass after their answers"): (
        lambda o: not o.fault and o.verdict != "failed" and o.answered != "passed"
    ),
    ("crash", "crashes"): lambda o: "crashed" in (o.verdict, o.answered, o.renamed),
}


def try_seed(seed: int) -> Outcome:
    return outcome_of(seed, renaming=seed % RENAMED_EVERY == 0)


def share(outcomes: list[Outcome], *, faulty: bool) -> str:
    """Of the faults that fail outright, or of the right migrations that pass with no question."""
    verdicts = [each.verdict for each in outcomes if bool(each.fault) == faulty]
    count = verdicts.count("failed" if faulty else "passed")
    return f"{count}/{len(verdicts)} {count / len(verdicts):4.0%}" if verdicts else "-"


def print_table(title: str, outcomes: list[Outcome], key: Callable[[Outcome], str | None]) -> None:
    groups = defaultdict(list)
    for outcome in outcomes:
        if name := key(outcome):
            groups[name].append(outcome)
    print(f"{title:42}{'faults fail':>16}{'right pass':>16}  flaws")
    for name, group in sorted(groups.items()):
        counts = {heading: sum(map(test, group)) for (heading, _), test in FLAWS.items()}
        flaws = ", ".join(f"{count} {heading}" for heading, count in counts.items() if count)
        print(f"{name:42}{share(group, faulty=True):>16}{share(group, faulty=False):>16}  {flaws}".rstrip())
    print()


def write_seed(seed: int, folder: Path, *, renamed: bool, of_conversations: bool) -> None:
    migration = (conversations.migration_of if of_conversations else renamed_of if renamed else migration_of)(
        seed
    )
    folder.mkdir(parents=True, exist_ok=True)
    print(f"# {' to '.join(migration.layouts)}; ids {migration.ids}; {migration.fault or 'right'}")
    for command in commands(migration, folder):
        print(shlex.join(["memconform", *command]))
    if answers := answers_for(migration):
        print(f"# the right migration's answers: {shlex.join(answers)}")


def report_repairs(seeds: range, jobs: int) -> int:
    found = zip(seeds, replay.in_forks(verdict_after_repair, seeds, jobs), strict=True)
    mended = {seed: verdict for seed, verdict in found if verdict}
    unmended = [str(seed) for seed, verdict in mended.items() if verdict != "passed"]
    print(f"faults in rows that pass after their repair: {len(mended) - len(unmended)} of {len(mended)}")
    print(f"seeds of the others: {' '.join(unmended[:MOST_SEEDS_SHOWN]) or 'none'}")
    return 1 if unmended else 0


def main() -> int:
    arguments = replay.parser(__doc__)
    arguments.add_argument(
        "--runs", type=replay.at_least_one, default=300, help="how many; a quarter are right"
    )
    arguments.add_argument("--first", type=int, default=0, metavar="SEED", help="the first seed")
    arguments.add_argument("--write", type=Path, metavar="FOLDER", help="only write the first seed's files")
    arguments.add_argument("--renamed", action="store_true", help="with --write: under its other names")
    arguments.add_argument(
        "--conversations", action="store_true", help="of order and links; a third are right"
    )
    arguments.add_argument(
        "--repairs", action="store_true", help="mend each fault in rows by its repair list"
    )
    options = arguments.parse_args()
    if options.write:
        write_seed(
            options.first, options.write, renamed=options.renamed, of_conversations=options.conversations
        )
        return 0
    replay.use_memory_for_workdirs()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin in each worker
    seeds = range(options.first, options.first + options.runs)
    if options.repairs:
        return report_repairs(seeds, options.jobs)
    work = conversations.outcome_of if options.conversations else try_seed
    outcomes = list(replay.in_forks(work, seeds, options.jobs))
    print_table("by fault", outcomes, lambda each: each.fault)
    print_table("by route", outcomes, lambda each: " to ".join(each.route))
    print_table("by side before", outcomes, lambda each: each.route[0])
    print_table("by side after", outcomes, lambda each: each.route[1])
    print(f"faults that fail outright: {share(outcomes, faulty=True)}")
    print(f"right migrations that pass with no question: {share(outcomes, faulty=False)}")
    if not options.conversations:
        plain = [each for each in outcomes if not (each.fault or migration_of(each.seed).needs_a_decision)]
        print(
            "  of those with no new field or vector, "
            f"and no renamed flag or constant: {share(plain, faulty=False)}"
        )
    print(f"failures that were renamed: {sum(each.renamed is not None for each in outcomes)}")
    flawed = 0
    for (_, name), test in FLAWS.items():
        found = [str(each.seed) for each in outcomes if test(each)]
        shown = " ".join(found[:MOST_SEEDS_SHOWN]) + (" ..." if len(found) > MOST_SEEDS_SHOWN else "")
        print(f"{name}: {len(found)}{f' (seeds {shown})' if found else ''}")
        flawed += len(found)
    return 1 if flawed else 0


if __name__ == "__main__":
    sys.exit(main())
