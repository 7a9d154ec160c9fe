"""Messages come back as they were appended."""

from collections.abc import Iterator

from memconform_suite.answers import Message, Scope
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.conversation_model.history import Append, History, Pop, Read, Reopen, Step, said
from memconform_suite.conversation_model.latitude import MAX_NESTING, may_refuse_message
from memconform_suite.generators.messages import (
    CONTAINERS,
    SCALARS,
    STORE_KEYS,
    TOOL_TURN,
    awkward,
    chat,
    in_every_script,
    line,
    long_messages,
    nested,
    refusable,
)
from memconform_suite.generators.text import AWKWARD_TEXTS, UNSTORABLE_TEXTS, long_text
from memconform_suite.rules.conversation.declaring import conversation_rule, histories, play


def _ordinary() -> Iterator[list[Step]]:
    yield [Append(chat(), [said("Hello")])]
    yield [Append(chat(), [said("Hello", "assistant")])]
    yield [Append(chat(), in_every_script())]


def _odd() -> Iterator[list[Step]]:
    yield [Append(chat(), awkward())]
    yield [Append(chat(), [message]) for message in long_messages()]


@conversation_rule(
    "conversation.messages-unchanged", level=CORE, cases=[histories(_ordinary), histories(_odd, STRICT)]
)
def messages_are_unchanged(adapter: Adapter, history: History) -> None:
    """A message comes back as it was appended, in any script and at any length.

    Usual cause: adding the store's own keys, trimming or cutting the text, or a wrong encoding. A store that
    takes only chat messages should say so in the trait `messages`.
    """
    play(adapter, history)


def _json() -> Iterator[list[Step]]:
    groups: tuple[list[Message], ...] = (
        list(TOOL_TURN),
        [said("tea", value=value) for value in (*SCALARS, *CONTAINERS)],
        [{"value": value} for value in SCALARS] + [nested(MAX_NESTING - 1), nested(MAX_NESTING)],
        [{"role": "user", "content": value} for value in (*SCALARS, *CONTAINERS)],
        [said("tea") | {key: value} for key in STORE_KEYS for value in ("mine", 1, True, [{"a": 1}])],
        [{text: [text, {text: text}]} for text in AWKWARD_TEXTS],
    )
    for group in groups:
        must_keep = [message for message in group if not may_refuse_message(message)]
        yield [Append(chat(), must_keep, tick=None), Read(chat()), Reopen(), Read(chat()), Pop(chat())]


@conversation_rule(
    "conversation.any-json", level=STRICT, cases=[histories(_json)], promises=["json_messages"], breadth=1
)
def any_json_is_unchanged(adapter: Adapter, history: History) -> None:
    """A message may be any JSON object, such as a tool call. Every key, null and digit of it comes back.

    Usual cause: a column for each known key, dropping nulls or empty values, passing numbers through a
    float, or keeping the store's own fields among the message's.
    """
    play(adapter, history)


def _refusable() -> Iterator[list[Step]]:
    def around(scope: Scope, message: Message) -> list[Step]:
        return [Append(scope, [line(0)]), Append(scope, [line(1), message, line(2)], tick=None), Read(scope)]

    yield [Append(chat(), []), Append(chat(), [line(0)]), Append(chat(), []), Append(chat(), [line(1)])]
    steps = [step for at, message in enumerate(refusable()) for step in around(chat(f"s{at}"), message)]
    yield [*steps, Reopen()]
    # Those of one group become one scope if they are cut or cleaned.
    names = ["a", "ab", "a?", "a\ufffd", "a\ud83e", "a\x00c", *UNSTORABLE_TEXTS]
    names += [long_text(length, ending) for length in (130, 300, 3000) for ending in "ab"]
    deep = [[f"kind{level}", "a"] for level in range(11)]
    scopes = [*map(chat, names), *([*deep, ["session", id]] for id in ("s1", "s2"))]
    yield [*(Append(scope, [line(at)]) for at, scope in enumerate(scopes)), Reopen()]


@conversation_rule("conversation.exact-or-refused", level=STRICT, cases=[histories(_refusable)], breadth=2)
def odd_values_are_exact_or_refused(adapter: Adapter, history: History) -> None:
    """A message or scope that few engines can hold is kept exactly, or the append is refused and leaves
    nothing behind. An empty append changes nothing.

    Usual cause: replacing a NUL or half of a surrogate pair, cutting a long value, skipping an empty
    message, or letting the database's error through. A refusal has `error_class` and `detail`.
    """
    play(adapter, history)
