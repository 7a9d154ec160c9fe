import asyncio
from unittest.mock import Mock

import pytest

from memconform.capability import Agent, GrantEffects, MemoryCapability, MemoryLayer, MergeDuplicates
from memconform.capability.memory import UnflushedWritesWarning
from memconform.capability.stages import POST_MODEL, CapabilityContribution, Stage
from tests.support.records import ACME, ANN, BOB, record

GRANTS = GrantEffects("memory-read", "memory-write", "memory-flush", "memory-consolidate")


def what_was_asked(turn):
    return [record(turn.request.prompt, turn.request.prompt)]


def agent_over(store, *others, provider=str.upper, **parts):
    parts = {"writer": store, "records_from": what_was_asked, "lifecycle": store} | parts
    return Agent(provider, [GRANTS, MemoryCapability(None, ANN, **parts), *others])


def texts(store, scope=ANN):
    return [each.text for each in store.records_at(scope)]


def fail(*arguments):
    raise RuntimeError("broken")


class AfterTheWrite:
    def __init__(self, handler):
        self.handler = handler

    def contribute(self, request):
        return CapabilityContribution("probe", (Stage("probe", POST_MODEL),), {"probe": self.handler})


def test_writes_are_pending_until_the_lifecycle_stage(store):
    seen = []
    turn = agent_over(store, AfterTheWrite(lambda turn: seen.append(texts(store)))).run("hi")
    assert (seen, texts(store), turn.published, turn.batches) == ([[]], ["hi"], True, [])


def test_extractor_turns_the_finished_turn_into_records(store):
    async def extractor(turn):
        return iter([record("fact", f"{turn.prompt} -> {turn.reply}")])

    agent_over(store, extractor=extractor).run("hi")
    assert texts(store) == ["hi", "hi -> HI"]


def test_turn_with_nothing_to_say_touches_no_port():
    store = Mock()
    turn = agent_over(store, records_from=lambda turn: []).run("hi")
    assert (store.mock_calls, turn.published) == ([], False)


@pytest.mark.parametrize("failing", ["provider", "records_from", "extractor", "probe", "flush"])
def test_failed_turn_publishes_nothing_and_leaves_nothing_pending(store, failing):
    batches = []
    spy = Mock(wraps=store)
    spy.write.side_effect = lambda records: batches.append(store.write(records)) or batches[-1]
    if failing == "flush":
        spy.flush.side_effect = fail
    parts = {"extractor": lambda turn: [record("fact")], "probe": lambda turn: None, failing: fail}
    parts.pop("flush", None)
    with pytest.raises(RuntimeError, match="broken"):
        agent_over(spy, AfterTheWrite(parts.pop("probe")), **parts).run("hi")
    assert (store.flush(*batches), texts(store)) == (0, [])


def test_both_batches_of_a_turn_are_flushed_in_one_call(store):
    spy = Mock(wraps=store)
    agent_over(spy, extractor=lambda turn: [record("fact")]).run("hi")
    assert [len(call.args) for call in spy.flush.mock_calls] == [2]


def test_failing_discard_does_not_hide_the_turns_error(store, caplog):
    with pytest.raises(RuntimeError, match="broken"):
        agent_over(store, extractor=fail, lifecycle=Mock(discard=Mock(side_effect=OSError))).run("hi")
    assert "could not clean up" in caplog.text


def test_concurrent_turns_flush_only_their_own_writes(store):
    async def scenario():
        staged, release, batches = asyncio.Semaphore(0), asyncio.Event(), {}

        async def hold(turn):
            batches[turn.prompt] = list(turn.batches)
            if turn.prompt != "quick":
                staged.release()
                await release.wait()

        agent = agent_over(store, AfterTheWrite(hold))
        slow, cancelled = (asyncio.create_task(agent.arun(prompt)) for prompt in ("slow", "cancelled"))
        await staged.acquire(), await staged.acquire()
        await agent.arun("quick")
        assert texts(store) == ["quick"]
        cancelled.cancel()
        release.set()
        await asyncio.wait([slow, cancelled])
        assert store.flush(*batches["cancelled"]) == 0

    asyncio.run(scenario())
    assert texts(store) == ["quick", "slow"]


def test_writer_without_lifecycle_warns_and_publishes_nothing(store):
    with pytest.warns(UnflushedWritesWarning, match="no lifecycle"):
        agent = agent_over(store, lifecycle=None)
    assert (len(agent.run("hi").batches), texts(store)) == (1, [])


@pytest.mark.filterwarnings("error")
def test_no_warning_with_a_lifecycle_or_without_a_writer(store):
    assert agent_over(store).run("hi").published
    assert agent_over(store, writer=None, lifecycle=None).run("hi").stages == ["model"]


def test_nap_merges_duplicates_after_the_flush_within_one_scope(store):
    earlier = [
        record("faint", "hi", salience=0.1),
        record("strong", "hi", salience=0.9),
        record("as strong", "hi", salience=0.9),
        record("other layer", "hi", layer=MemoryLayer.WORKING),
        record("other text", "Hi"),
        *(record(id, "hi", scope) for id in ("faint", "twin") for scope in (ACME, BOB)),
    ]
    store.flush(store.write(earlier))
    agent_over(store, consolidation=MergeDuplicates(store)).run("hi")
    assert [each.record_id for each in store.records_at(ANN)] == ["strong", "other layer", "other text"]
    assert texts(store, ACME) == texts(store, BOB) == ["hi", "hi"]


def test_nap_that_fails_after_publishing_is_reported_and_does_not_fail_the_turn(store, caplog):
    turn = agent_over(store, consolidation=fail).run("hi")
    assert (turn.reply, texts(store), list(turn.late_errors)) == ("HI", ["hi"], ["memory.nap"])
    assert "memory.nap failed" in caplog.text
