"""Everything together, and across an upgrade."""

from collections.abc import Iterator
from functools import partial

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.conversation_model.checked import CheckedConversations
from memconform_suite.conversation_model.history import Append, Clear, History, Pop, Read, Reopen, Step
from memconform_suite.generators.message_histories import any_history
from memconform_suite.generators.messages import TOOL_TURN, chat, in_every_script, line, lines
from memconform_suite.generators.races import plans
from memconform_suite.races.handover import upgrading
from memconform_suite.rule import Drawn, Enumerated
from memconform_suite.rules.conversation.declaring import conversation_rule, play


@conversation_rule(
    "conversation.any-history",
    level=CORE,
    cases=[
        Drawn(plans(partial(any_history, is_strict=False)), 15, shrinks=False),
        Drawn(plans(partial(any_history, is_strict=True)), 45, STRICT, shrinks=False),
    ],
    breadth=4,
)
def any_history_matches_the_model(adapter: Adapter, history: History) -> None:
    """After any mix of appends, reads, pops, clears and reopenings, each conversation is what a plain list
    would hold.

    Usual cause: two features that each work alone, such as a cache and a pop, or a limit and a long message.
    """
    play(adapter, history)


class Upgrade(Case):
    by_old: History
    by_new: History

    def smaller(self) -> Iterator["Upgrade"]:
        yield from (Upgrade(self.by_old, less) for less in self.by_new.smaller())
        yield from (Upgrade(less, self.by_new) for less in self.by_old.smaller())


def _upgrades() -> Iterator[Upgrade]:
    # Names that two releases tend to escape, fold or normalise differently.
    scopes = [chat(name) for name in ("s1", "MiXed", "a/b", "a.b", "caf\u00e9", "cafe\u0301", "記憶", "007")]
    by_old: list[Step] = [Append(scope, lines(3, 3 * at)) for at, scope in enumerate(scopes)]
    by_old += [Append(chat(), [*lines(130, 100), *in_every_script(), *TOOL_TURN]), Pop(chat())]
    by_old += [Append(chat("gone"), lines(2)), Clear(chat("gone"))]
    by_new: list[Step] = [step for scope in scopes for step in (Pop(scope), Append(scope, [line(300)]))]
    yield Upgrade(History(by_old), History([*by_new, Read(chat(), 3), Clear(scopes[1])]))


@conversation_rule(
    "conversation.upgrade", level=STRICT, cases=[Enumerated(_upgrades)], needs=["durable"], is_upgrade=True
)
def the_new_version_takes_over_the_conversations(adapter: Adapter, case: Upgrade) -> None:
    """The new version reads, continues, pops and clears the conversations that the old one wrote.

    Usual cause: another key, file name or schema, and no step that converts what is there.
    It runs only with `--written-by`.
    """
    with upgrading(adapter, "conversation"):
        conversations = CheckedConversations(adapter)
        for history in (case.by_old, History([Reopen()]), case.by_new, History([Reopen()])):
            conversations.play(history)
