"""A transcript as evidence about itself, for adapters that promise `structure`."""

from memconform_suite.calling import Adapter, Refusal
from memconform_suite.contract import STRICT
from memconform_suite.expect import expect, expect_that
from memconform_suite.generators import conversations
from memconform_suite.generators.conversations import Conversation, Neighbours
from memconform_suite.rule import Drawn, Enumerated, rule


@rule(
    "audit.broken-link-is-lossy",
    level=STRICT,
    cases=[
        Enumerated(conversations.broken_shapes, STRICT),
        Drawn(conversations.conversations_with_a_lost_line(), 60, STRICT),
    ],
    promises=["structure"],
    since=2,
)
def broken_link_is_lossy(adapter: Adapter, conversation: Conversation) -> None:
    """A raw gets no certificate if a line after the first has a parent that is in no line, or a tool result
    has no call.

    Usual cause: following the links of entries only, though tool results and progress lines have them too.
    """
    adapter.call("run", [conversation.observation()], 1)
    _expect_verdict(adapter, conversation.source, conversation.broken_link())


@rule(
    "audit.whole-links-are-lossless",
    level=STRICT,
    cases=[Enumerated(conversations.normal_shapes, STRICT), Drawn(conversations.conversations(), 40, STRICT)],
    promises=["structure"],
    since=2,
)
def whole_links_are_lossless(adapter: Adapter, conversation: Conversation) -> None:
    """Branches, sidechains, compaction, repeated history, a call with no result and a first line that
    continues another session cost no certificate.

    Usual cause: expecting each parent to be the line before, or following `logicalParentUuid`.
    """
    adapter.call("run", [conversation.observation()], 1)
    _expect_verdict(adapter, conversation.source, None)


@rule(
    "audit.misplaced-entries-found",
    level=STRICT,
    cases=[Enumerated(conversations.neighbours, STRICT)],
    promises=["structure"],
    since=2,
)
def misplaced_entries_are_found(adapter: Adapter, neighbours: Neighbours) -> None:
    """A session gets no certificate while entries with its `sessionId` are only in another source's raw, and
    the refusal names that source. Forks and subagents' files accuse nobody.

    Usual cause: judging each file alone, or comparing only the files of one run.
    """
    for revision, run in enumerate(neighbours.runs, 1):
        adapter.call("run", [conversation.observation() for conversation in run], revision)
    for source in sorted({conversation.source for run in neighbours.runs for conversation in run}):
        loss = f"entries of it are only in {neighbours.host!r}" if source == neighbours.robbed else None
        if refusal := _expect_verdict(adapter, source, loss):
            expect_that(
                neighbours.host in refusal.detail,
                about=f"the refusal to certify {source!r}",
                expected=f"a detail that names {neighbours.host!r}",
                actual=refusal.detail,
            )


def _expect_verdict(adapter: Adapter, source: str, loss: str | None) -> Refusal | None:
    answer = adapter.attempt("certify", source)
    refusal = answer if isinstance(answer, Refusal) else None
    reason = loss or "nothing shows a loss"
    verdict = refusal.error_class if refusal else answer["label"]
    expect(
        verdict, equals="not_lossless" if loss else "lossless", about=f"certifying {source!r}, as {reason}"
    )
    reported = [
        found["confidence"] for found in adapter.call("report")["sources"] if found["source"] == source
    ]
    expect(
        reported, equals=["lossy" if loss else "lossless"], about=f"the confidence of {source!r}, as {reason}"
    )
    return refusal
