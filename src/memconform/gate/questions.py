"""What a part could not judge, with the keys of the config that would settle it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import tomli_w

# Tables of the config. A list collects the items of several answers, and a tuple is one value.
Answer = dict[str, Any]


class ConfigQuestion(NamedTuple):
    question: str
    answer: Answer  # the likeliest; empty if no key can give one


def merged(answers: Iterable[Answer]) -> Answer:
    whole: Answer = {}
    for key, value in (item for answer in answers for item in answer.items()):
        if isinstance(value, dict):
            whole[key] = merged([whole.get(key, {}), value])
        elif isinstance(value, list):
            whole[key] = list(dict.fromkeys([*whole.get(key, ()), *value]))
        else:
            whole[key] = value
    return whole


def config_lines(answer: Answer, *, is_in_tool_table: bool) -> str:
    tables = {"tool": {"memconform": answer}} if answer and is_in_tool_table else answer
    return tomli_w.dumps(tables).strip()
