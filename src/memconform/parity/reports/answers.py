"""The proposed answers of parity's questions, as options and as text for a shell."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from memconform.base.redaction import without_secrets
from memconform.base.text import printable
from memconform.parity.questions import Question
from memconform.parity.result import Parity
from memconform_suite.reports.questions import QuestionList


def options_in(flags: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each option with its value, if it takes one."""
    words = iter(flags)
    for word in words:
        if word in ("--allow-row-warnings", "--live"):
            yield (word,)
        else:
            yield tuple(word.split("=", 1)) if "=" in word else (word, next(words))


def flags_of(questions: Iterable[Question]) -> list[str]:
    """The flags that take every answer. Several questions may share one."""
    options = dict.fromkeys(option for question in questions for option in options_in(question.flags))
    return [word for option in options for word in option]


def for_shell(words: Iterable[str]) -> str:
    return " ".join(_quoted(without_secrets(word)) for word in words)


def question_list(parity: Parity, command: str = "") -> QuestionList:
    """`command` takes every proposed answer."""
    return QuestionList([(text, for_shell(flags)) for text, flags in parity.questions], "add", command)


def _quoted(word: str) -> str:
    """Inside $'...', a shell reads the escapes of `printable` back."""
    if printable(word) == word:
        return shlex.quote(word)
    escaped = word.replace("\\", "\\\\").replace("'", "\\'")
    return f"$'{printable(escaped)}'"
