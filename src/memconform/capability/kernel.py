"""The smallest kernel that runs real turns."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType
from typing import Any

from memconform.capability.stages import (
    Capability,
    CapabilityContribution,
    ContributionRequest,
    Handler,
    Phase,
    Request,
    Stage,
    Turn,
    settled,
)

MODEL = "model"

_log = logging.getLogger("memconform.capability")


class GrantEffects:
    """The builder's consent to some effects. It goes among the capabilities, and is the only source of it."""

    def __init__(self, *effects: str) -> None:
        if not all(isinstance(effect, str) for effect in effects):
            raise TypeError('give each effect as its own string: GrantEffects("memory-read", "memory-write")')
        self.effects = frozenset(effects)


class EffectNotGranted(Exception):
    error_class = "effect_not_granted"

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class Agent:
    """Runs the stages of its capabilities around one call of `provider(prompt)`, which may be async."""

    def __init__(
        self, provider: Callable[[str], Any], capabilities: Iterable[Capability | GrantEffects] = ()
    ) -> None:
        if not callable(provider):
            raise TypeError(f"the provider must be callable, not {type(provider).__name__}")
        given = list(capabilities)
        granted = frozenset().union(*(each.effects for each in given if isinstance(each, GrantEffects)))
        request = ContributionRequest(granted)
        contributions = [each.contribute(request) for each in given if not isinstance(each, GrantEffects)]
        for contribution in contributions:
            _check_effects(contribution, granted)
        self._provider = provider
        self._plan = _plan(contributions)

    def run(self, prompt: str) -> Turn:
        """Run one turn and wait for it. From async code, prefer `arun`."""
        if not _loop_is_running():
            return asyncio.run(self.arun(prompt))
        with ThreadPoolExecutor(1) as thread:  # loops do not nest, and a notebook always has one
            return thread.submit(asyncio.run, self.arun(prompt)).result()

    async def arun(self, prompt: str) -> Turn:
        turn = Turn(Request(prompt), prompt)
        try:
            snapshot = {name: await _run(name, handler, turn) for name, handler in self._plan[Phase.RESOLVE]}
            turn.snapshot = MappingProxyType(snapshot)
            for name, handler in self._plan[Phase.COMPILE]:
                turn.prompt = await _run(name, handler, turn)
            turn.reply = await _run(MODEL, lambda turn: self._provider(turn.prompt), turn)
            for name, handler in self._plan[Phase.POST_MODEL] + self._plan[Phase.FINALIZE]:
                await _run(name, handler, turn)
        except BaseException:  # cancellation too
            await _undo(turn)
            raise
        return turn


def _check_effects(contribution: CapabilityContribution, granted: frozenset[str]) -> None:
    needed = {stage.effect for stage in contribution.stages if stage.effect} | set(contribution.effect_grants)
    if missing := ", ".join(f'"{effect}"' for effect in sorted(needed - granted)):
        raise EffectNotGranted(
            f"the capability {contribution.capability!r} needs effects that were not granted: "
            f"add GrantEffects({missing}) to the agent's capabilities"
        )


def _plan(contributions: list[CapabilityContribution]) -> dict[Phase, list[tuple[str, Handler]]]:
    """Each phase's handlers, in the order declared."""
    declared: dict[str, tuple[Stage, Handler]] = {}
    for contribution in contributions:
        for stage in contribution.stages:
            if stage.name in declared or stage.name == MODEL:
                raise ValueError(f"the stage name {stage.name!r} is already taken")
            if stage.name not in contribution.handlers:
                raise ValueError(f"the stage {stage.name!r} has no handler")
            declared[stage.name] = stage, contribution.handlers[stage.name]
    return {
        phase: [(stage.name, handler) for stage, handler in declared.values() if stage.phase is phase]
        for phase in Phase
    }


async def _run(name: str, handler: Handler, turn: Turn) -> Any:
    turn.stages.append(name)
    try:
        return await settled(handler(turn))
    except Exception as error:
        if not turn.published:
            raise
        # Raising now would tell the caller that nothing was published, and a retry would write it again.
        turn.late_errors[name] = error
        _log.exception("the stage %s failed after the turn's writes were published", name)


async def _undo(turn: Turn) -> None:
    for undo in reversed(turn.on_failure):
        try:
            await settled(undo())
        except Exception:  # the turn's own error is the one to raise
            _log.exception("could not clean up after a failed turn")


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
