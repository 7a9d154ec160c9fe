"""Plans for races and kills on a conversation store."""

from functools import partial
from random import Random

from memconform_suite.generators.races import moments
from memconform_suite.races.conversation_plans import ConversationLife, ConversationLives, Move, Waves

_append, _read, _pop, _clear = (partial(Move, op) for op in ("append", "read", "pop", "clear"))


def conversation_race(chance: Random, *, lanes: int, passes: int) -> Waves:
    waves: list[list[Move]] = []
    for new in range(2, 2 + passes):
        waves += [
            [_append(conversation, 2)] * lanes for conversation in (new, 0)
        ]  # both start a conversation
        mixes = [
            [_append(0, 1)] * 4,
            [_append(0, 4), _append(0, 4), _read(0), _append(0, 3)],
            [_read(0), _append(0, 6), _read(0), _read(0)],
            [_append(0, 2), _append(1, 2), _append(new, 2), _read(1)],
            [_pop(0)] * 4,
            [_pop(0), _append(0, 2), _pop(0), _read(0)],
            [_pop(0), _pop(new), _append(1, 1), _append(0, 1)],
            [_read(0), _read(1), _read(new), _read(0)],
        ]
        waves += [chance.sample(mix[:lanes], lanes) for mix in chance.sample(mixes, len(mixes))]
        waves.append([_clear(new), _append(0, 1), _append(1, 1), _read(0)][:lanes])
    return Waves(waves)


def conversation_kills_between_calls(chance: Random) -> ConversationLives:
    """Each kind of change is the last before a kill."""
    appends = [_append(conversation, chance.randint(2, 4)) for conversation in (0, 1, 0)]
    return ConversationLives([], [ConversationLife(moves) for moves in (appends, [_pop(0)], [_clear(1)])])


def conversation_kills_during_calls(chance: Random) -> ConversationLives:
    moves = [_append(0, 8), _pop(0), _append(0, 8), _append(0, 1), _pop(0), _append(0, 8)]
    lives = [ConversationLife(moves, moment) for moment in moments(chance)]
    return ConversationLives([_append(0, 60), _append(1, 3)], lives)  # so that a save takes time
