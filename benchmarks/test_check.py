"""A default check of the reference, with all of its rules, against one of the last release."""

import os
import re
import subprocess
from time import perf_counter

from benchmarks.timing import MEMCONFORM, best_times, run
from tests.support.commands import REPOSITORY

RELEASE = "dc20551"


def test_check_of_the_reference(benchmark, figure, scratch):
    archive = subprocess.run(
        ["git", "archive", RELEASE, "src", "conformance"], cwd=REPOSITORY, capture_output=True, check=True
    )
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=scratch, check=True)
    cases = {}

    def checking(tree):
        folders = [tree / "src", tree / "conformance"]
        run(MEMCONFORM[0], "-m", "compileall", "-q", *folders)  # as an installed copy is
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}

        def check():
            output = run(*MEMCONFORM, "check", cwd=scratch, env=env).output
            cases[tree] = int(re.search(r"\(([\d,]+) cases", output)[1].replace(",", ""))

        return check

    today, then = best_times(benchmark, checking(REPOSITORY), checking(scratch), rounds=2, clock=perf_counter)
    assert cases[REPOSITORY] >= cases[scratch]
    figure(f"a default check of the reference, {cases[REPOSITORY]:,} cases", today, "s")
    figure(
        f"the same against the last release, {cases[scratch]:,} cases",
        today / then,
        "times as long",
        at_most=1.5,
    )
