"""What a store promises beyond one call at a time: threads, processes and crashes."""

from functools import partial

from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.generators.races import kills_between_calls, kills_during_calls, plans, store_race
from memconform_suite.races.plans import Lives, Race
from memconform_suite.races.recorder import Recorder, in_processes, killable
from memconform_suite.rule import Drawn, rule
from memconform_suite.rules.store.workload import StoreWorkload

_rule = partial(rule, level=STRICT, since=2, is_timed=True)


@_rule(
    "store.overlapping-calls",
    cases=[Drawn(plans(partial(store_race, lanes=4, passes=2, ballasts=(0, 30))), examples=4)],
    promises=["threads"],
)
def overlapping_calls_fit_an_order(adapter: Adapter, plan: Race) -> None:
    """When calls on one instance overlap, no acknowledged write is lost, nothing crosses a scope, a deleted
    record stays deleted, and each record's versions fit some order of the calls.

    Usual cause: reading, changing and saving with no lock around all three, or keeping the current scope or
    batch in a field of the object.
    """
    StoreWorkload(adapter, Recorder(adapter, "caller")).race(plan)


@_rule(
    "store.several-processes",
    cases=[Drawn(plans(partial(store_race, lanes=3, passes=3, ballasts=(30,))), examples=1)],
    needs=["durable"],
    promises=["processes"],
)
def several_processes_share_a_folder(adapter: Adapter, plan: Race) -> None:
    """When several processes have one folder open, each sees what the others were told is done, and none
    undoes another's write or delete.

    Usual cause: loading the file once and saving all of it later, or a lock that only threads share.
    """
    with in_processes(adapter, max(map(len, plan.rounds))) as recorder:
        StoreWorkload(adapter, recorder).race(plan)


@_rule(
    "store.killed-between-calls",
    cases=[Drawn(plans(kills_between_calls), examples=1)],
    needs=["durable"],
    promises=["crashes"],
)
def acknowledged_changes_survive_a_kill(adapter: Adapter, plan: Lives) -> None:
    """After a kill with no `close()`, every acknowledged write, replacement and delete still holds.

    Usual cause: saving only in `close()` or on a timer, or a buffer that has not reached the file.
    """
    with killable(adapter) as recorder:
        StoreWorkload(adapter, recorder).live(plan)


@_rule(
    "store.killed-during-a-call",
    cases=[Drawn(plans(kills_during_calls), examples=1)],
    needs=["durable"],
    promises=["crashes"],
)
def a_kill_during_a_call_harms_nothing_else(adapter: Adapter, plan: Lives) -> None:
    """After a kill during a call, the store opens and works. That call may or may not have counted, and all
    that was acknowledged before it holds.

    Usual cause: saving over the only copy of a file, replacing a record in two commits, or a lock file that
    outlives its process.
    """
    with killable(adapter) as recorder:
        StoreWorkload(adapter, recorder).live(plan)
