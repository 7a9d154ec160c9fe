"""The migrated path: a small kernel that runs turns, and the capabilities that give it memory."""

from memconform.base.errors import MemoryContractError
from memconform.bridge import Hit, LegacyBridge
from memconform.capability.consolidation import MergeDuplicates
from memconform.capability.hydration import Hydration, HydrationCoordinator, RecallBudget
from memconform.capability.kernel import Agent, EffectNotGranted, GrantEffects
from memconform.capability.memory import MemoryCapability, UnflushedWritesWarning, contribution_spec
from memconform.capability.prompting import PromptingCapability, PromptSection
from memconform.capability.stages import (
    COMPILE,
    FINALIZE,
    POST_MODEL,
    RESOLVE,
    CapabilityContribution,
    ContributionRequest,
    Dropped,
    Phase,
    Request,
    Stage,
    Turn,
)
from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import MemoryScope
from memconform.store import LifecyclePort, ReadPort, SqliteStore, StoreError, WritePort

__all__ = [
    "COMPILE",
    "FINALIZE",
    "POST_MODEL",
    "RESOLVE",
    "Agent",
    "CapabilityContribution",
    "ContributionRequest",
    "Dropped",
    "EffectNotGranted",
    "GrantEffects",
    "Hit",
    "Hydration",
    "HydrationCoordinator",
    "LegacyBridge",
    "LifecyclePort",
    "MemoryCapability",
    "MemoryContractError",
    "MemoryLayer",
    "MemoryRecord",
    "MemoryScope",
    "MergeDuplicates",
    "Phase",
    "PromptSection",
    "PromptingCapability",
    "ReadPort",
    "RecallBudget",
    "Request",
    "SqliteStore",
    "Stage",
    "StoreError",
    "Turn",
    "UnflushedWritesWarning",
    "WritePort",
    "contribution_spec",
]
