"""The migrated path: a small kernel that runs turns, and the capabilities that give it memory."""

from memconform.base.errors import MemoryContractError
from memconform.bridge import LegacyBridge
from memconform.capability.consolidation import MergeDuplicates
from memconform.capability.hydration import RecallBudget
from memconform.capability.kernel import Agent, EffectNotGranted, GrantEffects
from memconform.capability.memory import MemoryCapability
from memconform.capability.prompting import PromptingCapability, PromptSection
from memconform.capability.stages import Request, Turn
from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import MemoryScope
from memconform.store import LifecyclePort, SqliteStore, StoreError, WritePort

__all__ = [
    "Agent",
    "EffectNotGranted",
    "GrantEffects",
    "LegacyBridge",
    "LifecyclePort",
    "MemoryCapability",
    "MemoryContractError",
    "MemoryLayer",
    "MemoryRecord",
    "MemoryScope",
    "MergeDuplicates",
    "PromptSection",
    "PromptingCapability",
    "RecallBudget",
    "Request",
    "SqliteStore",
    "StoreError",
    "Turn",
    "WritePort",
]
