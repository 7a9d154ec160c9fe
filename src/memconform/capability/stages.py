"""What the kernel and its capabilities say to each other."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Final, NamedTuple, Protocol, TypeVar

T = TypeVar("T")


class Phase(Enum):
    """In running order. The model is called between COMPILE and POST_MODEL."""

    RESOLVE = auto()  # may do I/O; what the handler returns enters the snapshot
    COMPILE = auto()  # pure; the handler returns the prompt
    POST_MODEL = auto()
    FINALIZE = auto()


RESOLVE: Final = Phase.RESOLVE
COMPILE: Final = Phase.COMPILE
POST_MODEL: Final = Phase.POST_MODEL
FINALIZE: Final = Phase.FINALIZE


@dataclass(frozen=True)
class Stage:
    name: str
    phase: Phase
    effect: str | None = None


@dataclass(frozen=True)
class Request:
    """What the caller asks of one turn."""

    prompt: str


class Dropped(NamedTuple):
    """A record that was found and not served. Its text is left out, since it may be somebody else's."""

    record_id: str
    reason: str


@dataclass
class Turn:
    """One turn as it runs, and afterwards its result. All state is here, so concurrent turns share none."""

    request: Request
    prompt: str  # as sent to the provider
    reply: Any = None
    snapshot: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    stages: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    batches: list[Any] = field(default_factory=list)  # written and not yet flushed
    on_failure: list[Callable[[], object]] = field(default_factory=list, repr=False)
    published: bool = False  # once true, the turn can no longer fail
    late_errors: dict[str, Exception] = field(default_factory=dict)


Handler = Callable[[Turn], Any]


@dataclass(frozen=True)
class ContributionRequest:
    """What a capability is told while the agent is built."""

    granted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class CapabilityContribution:
    """`handlers` is keyed by stage name. `effect_grants` are the grants needed: naming one gives none."""

    capability: str
    stages: tuple[Stage, ...]
    handlers: Mapping[str, Handler]
    effect_grants: frozenset[str] = frozenset()


class Capability(Protocol):
    def contribute(self, request: ContributionRequest, /) -> CapabilityContribution: ...


async def settled(value: T | Awaitable[T]) -> T:
    """The result of a call that may have been sync or async."""
    return await value if inspect.isawaitable(value) else value
