import asyncio
import subprocess
import sys

import pytest

from memconform.capability import (
    Agent,
    EffectNotGranted,
    GrantEffects,
    MemoryCapability,
    PromptingCapability,
    PromptSection,
)
from memconform.capability.stages import FINALIZE, POST_MODEL, RESOLVE, CapabilityContribution, Stage
from tests.support.commands import REPOSITORY
from tests.support.records import ANN


class Declares:
    def __init__(self, *stages, handler=lambda turn: {"text": ""}, grants=()):
        handlers = {stage.name: handler for stage in stages if handler}
        self.contribution = CapabilityContribution("custom", stages, handlers, frozenset(grants))

    def contribute(self, request):
        return self.contribution


async def async_upper(prompt):
    await asyncio.sleep(0)
    return prompt.upper()


@pytest.mark.parametrize("provider", [str.upper, async_upper])
def test_provider_may_be_sync_or_async_and_so_may_the_caller(provider):
    agent = Agent(provider)

    async def inside_a_loop():
        return agent.run("hi").reply, (await agent.arun("hi")).reply

    assert agent.run("hi").reply == "HI"
    assert asyncio.run(inside_a_loop()) == ("HI", "HI")


def test_phases_order_the_stages_of_all_capabilities():
    late = Declares(Stage("last", FINALIZE), Stage("after", POST_MODEL))
    turn = Agent(str, [PromptingCapability(), late, Declares(Stage("first", RESOLVE))]).run("hi")
    assert turn.stages == ["first", "prompting.compile", "model", "after", "last"]


def test_missing_grant_is_named(store):
    with pytest.raises(EffectNotGranted, match=r'add GrantEffects\("memory-read"\)'):
        Agent(str, [GrantEffects("memory-write"), MemoryCapability(store, ANN)])


@pytest.mark.parametrize(
    "capability",
    [
        Declares(Stage("s", FINALIZE, "send-mail"), grants=["send-mail"]),
        Declares(Stage("s", FINALIZE, "send-mail")),
        Declares(grants=["send-mail"]),
    ],
)
def test_capability_cannot_grant_itself_an_effect(capability):
    capability.effects = frozenset({"send-mail"})  # nor pass for a GrantEffects
    with pytest.raises(EffectNotGranted, match="send-mail"):
        Agent(str, [capability])
    assert Agent(str, [capability, GrantEffects("other"), GrantEffects("send-mail")]).run("hi").reply == "hi"


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Agent("gpt"), "provider must be callable"),
        (lambda: Agent(str, [PromptingCapability(), PromptingCapability()]), "already taken"),
        (lambda: Agent(str, [Declares(Stage("model", FINALIZE))]), "already taken"),
        (lambda: Agent(str, [Declares(Stage("s", FINALIZE), handler=None)]), "'s' has no handler"),
        (lambda: GrantEffects(["memory-read"]), "each effect as its own string"),
        (lambda: PromptingCapability("Be brief."), "a list of sections"),
        (lambda: PromptingCapability([5]), "not int"),
        (lambda: MemoryCapability(None, "acme"), "must be a MemoryScope"),
        (lambda: MemoryCapability(None, ANN, limit=-1), "must not be negative"),
    ],
)
def test_wrong_build_names_its_cause(build, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        build()


def test_prompt_holds_sources_and_resolved_sections_by_order():
    resolved = Declares(
        Stage("clock", RESOLVE), handler=lambda turn: {"title": "Time", "text": "noon", "order": 5}
    )
    sources = [PromptSection("Sign off.", order=9), "Be brief.", {"title": "Empty", "text": ""}]
    turn = Agent(str, [PromptingCapability(sources), resolved]).run("hi")
    assert turn.reply == turn.prompt == "Be brief.\n\n## Time\nnoon\n\nSign off.\n\n## Request\nhi"


def test_prompt_with_no_section_is_the_request():
    assert Agent(str, [PromptingCapability()]).run("hi").prompt == "hi"


def test_example_recalls_for_ann_and_not_for_bob():
    example = [sys.executable, REPOSITORY / "examples" / "two_turns.py"]
    replies = subprocess.run(example, capture_output=True, text=True, check=True).stdout.splitlines()[1::2]
    assert [reply.removeprefix("  -> ") for reply in replies] == [
        "I have nothing on that yet.",
        "You told me: My favourite tea is oolong.",
        "I have nothing on that yet.",
    ]
