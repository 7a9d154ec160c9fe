"""Compiling the prompt. It knows sections, and nothing of who resolved them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from memconform.capability.stages import CapabilityContribution, Phase, Stage, Turn

_COMPILE = Stage("prompting.compile", Phase.COMPILE)


@dataclass(frozen=True)
class PromptSection:
    """The prompt contract: the keys of a `contribution_spec` are these field names."""

    text: str
    title: str = ""
    order: int = 0


class PromptingCapability:
    """Puts fixed `sources`, and every section in the turn's snapshot, before the request."""

    def __init__(self, sources: Iterable[str | PromptSection | Mapping[str, Any]] = ()) -> None:
        if isinstance(sources, str | Mapping):
            raise TypeError("sources must be a list of sections, not one section")
        self.sources = tuple(map(_section, sources))

    def contribute(self, request: object = None) -> CapabilityContribution:
        return CapabilityContribution("prompting", (_COMPILE,), {_COMPILE.name: self._compile})

    def _compile(self, turn: Turn) -> str:
        sections = [*self.sources, *map(_section, turn.snapshot.values())]
        ordered = sorted((each for each in sections if each.text), key=lambda each: each.order)
        if not ordered:
            return turn.request.prompt
        return "\n\n".join(map(_rendered, [*ordered, PromptSection(turn.request.prompt, "Request")]))


def _section(source: object) -> PromptSection:
    if isinstance(source, PromptSection):
        return source
    if isinstance(source, str):
        return PromptSection(source)
    if isinstance(source, Mapping):
        return PromptSection(**source)
    raise TypeError(f"a section is a string, a PromptSection or a mapping, not {type(source).__name__}")


def _rendered(section: PromptSection) -> str:
    return f"## {section.title}\n{section.text}" if section.title else section.text
