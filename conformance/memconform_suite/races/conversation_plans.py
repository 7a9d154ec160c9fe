"""What each lane does to a conversation store. A plan names conversations by number."""

from typing import Literal

from memconform_suite.cases import Case
from memconform_suite.transport.killing import Moment


class Move(Case):
    op: Literal["append", "read", "pop", "clear"]
    conversation: int
    messages: int = 0  # how many it appends


class Waves(Case):
    """The moves of one wave are made at once, one in each lane. A clear is alone on its conversation."""

    waves: list[list[Move]]


class ConversationLife(Case):
    """A process makes these moves, and is killed at the moment, or after the last."""

    moves: list[Move]
    moment: Moment | None = None


class ConversationLives(Case):
    first: list[Move]
    lives: list[ConversationLife]
