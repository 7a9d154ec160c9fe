"""No call reads or changes another conversation."""

from collections.abc import Iterator

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.conversation_model.history import Append, Clear, History, Pop, Read, Reopen, Step
from memconform_suite.generators.messages import (
    chat,
    line,
    lines,
)
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL
from memconform_suite.rules.conversation.declaring import conversation_rule, histories, play

_Pair = tuple[Scope, Scope]


def _side_by_side(pairs: list[_Pair]) -> list[Step]:
    """Each of a pair is read, popped and cleared while the other has messages."""
    steps: list[Step] = []
    for at, (one, other) in enumerate(pairs):
        steps += [Append(one, lines(2, 6 * at)), Read(other), Append(other, lines(2, 6 * at + 2)), Read(one)]
        steps += [Pop(one), Clear(one), Append(one, lines(2, 6 * at + 4)), Read(other)]
        steps += [Pop(other), Clear(other), Read(one)]
    return steps


def _plainly_different() -> Iterator[list[Step]]:
    others = (chat("s2"), chat(user="bob"), chat(app="bank"), chat()[:2], [*chat(), ["branch", "b1"]])
    yield [Read(chat())]
    for other in others:
        yield [Append(chat(), [line(0)]), Read(other), Append(other, [line(1)])]
    yield _side_by_side([(chat(), other) for other in others])


@conversation_rule("conversation.kept-apart", level=CORE, cases=[histories(_plainly_different)], breadth=1)
def conversations_are_kept_apart(adapter: Adapter, history: History) -> None:
    """A conversation has only its own messages: none of another session or user, nor of a scope above or
    below it.

    Usual cause: a key made from only a part of the scope, or a match by prefix. A store that names a
    conversation by fixed fields should list them in the trait `kinds`.
    """
    play(adapter, history)


def _lookalikes() -> Iterator[list[Step]]:
    yield _side_by_side([(chat(one), chat(other)) for one, other in NEARLY_EQUAL])
    for level in ("user", "app"):  # these may each have a column of their own
        names = dict.fromkeys(name for pair in NEARLY_EQUAL for name in pair)
        yield [Append(chat(**{level: name}), [line(at)]) for at, name in enumerate(names)]
    # Each pair is one key once its parts are joined with the mark.
    joined: list[Scope] = [chat("a", "b"), chat("b", "a"), [["app", "shop"], ["session", "a"], ["user", "b"]]]
    for mark in ("", "/", ":", ".", "|", ",", "-", "_", " ", "::", "\x1e"):
        joined += [chat("c", f"a{mark}b"), chat(f"b{mark}c", "a")]
        joined += [chat("c", f"a{mark}session{mark}b"), chat(f"b{mark}session{mark}c", "a")]
    joined += [[*chat()[:2], [kind, "s1"]] for kind in ("session", "Session", "thread")]
    yield [Append(scope, [line(at)]) for at, scope in enumerate(joined)]
    # A store's own keys and files for a conversation are often its id and a suffix.
    suffixes = [f"{mark}{word}" for mark in ":._/" for word in ("messages", "meta", "json", "lock", "0")]
    yield _side_by_side([(chat(f"s{at}"), chat(f"s{at}{suffix}")) for at, suffix in enumerate(suffixes)])
    yield [*(Append(chat(name), [line(at)]) for at, name in enumerate(AWKWARD_TEXTS)), Reopen()]


@conversation_rule("conversation.lookalike-scopes", level=STRICT, cases=[histories(_lookalikes)], breadth=2)
def lookalike_scopes_are_kept_apart(adapter: Adapter, history: History) -> None:
    """Scopes that only look alike are different conversations, and any character may be in a scope.

    Usual cause: joining the parts with a mark that an id may hold, folding or trimming an id, using it as a
    pattern or a file name, or a key for one conversation that is also a key of another.
    """
    play(adapter, history)
