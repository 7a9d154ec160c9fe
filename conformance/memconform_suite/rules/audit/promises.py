"""The audit's invariants under threads, processes and crashes."""

from functools import partial

from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.generators.races import audit_race, killed_runs, plans
from memconform_suite.races.plans import RunLives, RunRace
from memconform_suite.races.recorder import Recorder, in_processes, killable
from memconform_suite.rule import Drawn, rule
from memconform_suite.rules.audit.workload import AuditWorkload

_rule = partial(rule, level=STRICT, since=2, is_timed=True)


@_rule(
    "audit.overlapping-runs",
    cases=[Drawn(plans(partial(audit_race, lanes=4, rounds=8)), examples=2)],
    promises=["threads"],
)
def one_of_overlapping_runs_wins(adapter: Adapter, plan: RunRace) -> None:
    """Of overlapping runs at one revision exactly one wins, and the others are refused as stale and leave
    nothing behind. A report shows each run wholly or not at all.

    Usual cause: checking the revision and saving the record with no lock around both.
    """
    AuditWorkload(Recorder(adapter, "caller")).race(plan, reopens=adapter.durable)


@_rule(
    "audit.several-processes",
    cases=[Drawn(plans(partial(audit_race, lanes=3, rounds=16)), examples=1)],
    needs=["durable"],
    promises=["processes"],
)
def one_of_several_processes_wins(adapter: Adapter, plan: RunRace) -> None:
    """Of runs at one revision from several processes exactly one wins, and every process then reports it.

    Usual cause: a record that is loaded once, or a lock that only threads share.
    """
    with in_processes(adapter, max(map(len, plan.rounds))) as recorder:
        AuditWorkload(recorder).race(plan, reopens=True)


@_rule(
    "audit.killed-run", cases=[Drawn(plans(killed_runs), examples=1)], needs=["durable"], promises=["crashes"]
)
def a_killed_run_is_all_or_nothing(adapter: Adapter, plan: RunLives) -> None:
    """A run that is killed leaves the record wholly old or wholly new, and one that was answered stays.

    Usual cause: saving over the only copy of the file, saving source by source, or saving only in `close()`.
    """
    with killable(adapter) as recorder:
        AuditWorkload(recorder).live(plan)
