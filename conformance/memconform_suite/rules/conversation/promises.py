"""What a conversation store promises beyond one call at a time: threads, processes and crashes."""

from functools import partial

from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.generators.conversation_races import (
    conversation_kills_between_calls,
    conversation_kills_during_calls,
    conversation_race,
)
from memconform_suite.generators.races import plans
from memconform_suite.races.conversation_plans import ConversationLives, Waves
from memconform_suite.races.recorder import Recorder, in_processes, killable
from memconform_suite.rule import Drawn
from memconform_suite.rules.conversation.declaring import conversation_rule
from memconform_suite.rules.conversation.workload import ConversationWorkload

_rule = partial(conversation_rule, level=STRICT, is_timed=True)


@_rule(
    "conversation.overlapping-calls",
    cases=[Drawn(plans(partial(conversation_race, lanes=4, passes=2)), examples=2)],
    promises=["threads"],
)
def overlapping_calls_lose_nothing(adapter: Adapter, plan: Waves) -> None:
    """When calls on one instance overlap, no message is lost or doubled, each append stays together, and no
    two pops return the same message.

    Usual cause: reading, changing and saving with no lock around all three, or taking the next position
    outside the transaction. A store that adds messages one by one should set `atomic_appends` to false.
    """
    ConversationWorkload(adapter, Recorder(adapter, "caller")).race(plan)


@_rule(
    "conversation.several-processes",
    cases=[Drawn(plans(partial(conversation_race, lanes=3, passes=3)), examples=1)],
    needs=["durable"],
    promises=["processes"],
)
def several_processes_share_conversations(adapter: Adapter, plan: Waves) -> None:
    """When several processes have one folder open, each sees what the others were told is done, and none
    undoes another's append or pop.

    Usual cause: a cache or a counter in each process, or a lock that only threads share.
    """
    with in_processes(adapter, max(map(len, plan.waves))) as recorder:
        ConversationWorkload(adapter, recorder).race(plan)


@_rule(
    "conversation.killed-between-calls",
    cases=[Drawn(plans(conversation_kills_between_calls), examples=1)],
    needs=["durable"],
    promises=["crashes"],
)
def acknowledged_messages_survive_a_kill(adapter: Adapter, plan: ConversationLives) -> None:
    """After a kill with no `close()`, every acknowledged append, pop and clear still holds.

    Usual cause: saving only in `close()`, a buffer that has not reached the file, or a missing commit.
    """
    with killable(adapter) as recorder:
        ConversationWorkload(adapter, recorder).live(plan)


@_rule(
    "conversation.killed-during-a-call",
    cases=[Drawn(plans(conversation_kills_during_calls), examples=1)],
    needs=["durable"],
    promises=["crashes"],
)
def a_kill_during_a_call_harms_no_other_message(adapter: Adapter, plan: ConversationLives) -> None:
    """After a kill during a call, the store opens and works. That call has counted wholly or not at all, and
    all that was acknowledged before it holds.

    Usual cause: saving over the only copy of a file, half a line at the end of a log, or a commit for each
    message. A store that adds messages one by one should set `atomic_appends` to false.
    """
    with killable(adapter) as recorder:
        ConversationWorkload(adapter, recorder).live(plan)
