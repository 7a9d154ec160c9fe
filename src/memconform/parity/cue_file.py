"""The file of `--cues`: one search on each line, or JSON lines of questions with known answers."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_text
from memconform.base.handwritten import Section, checked
from memconform.stores.source import Scope

FORMAT = "memconform-cues"
LARGEST_CUE_FILE = 16 * MIB

_EXAMPLE = '{"cue": "where do I live", "scope": {"user": "ann"}, "expect": ["m7"]}'
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_HAS_CUE_KEY = re.compile(r"""\s*[{\[].*["']cue["']\s*:""")

_Id = Annotated[str, msgspec.Meta(min_length=1)] | int


class _Line(Section, frozen=True):
    cue: str
    expect: Annotated[list[_Id], msgspec.Meta(min_length=1)] | _Id
    scope: dict[str, _Id | None] | None = None


@dataclass(frozen=True)
class KnownAnswer:
    """The owner and the ids are those of the store before."""

    cue: str
    scope: Scope  # sorted; if it is empty, the owner of the first answer asks
    expect: tuple[str, ...]
    path: Path
    line: int

    @property
    def search(self) -> str:
        """Equal for two lines that make the same search."""
        return json.dumps([self.cue, self.scope or self.expect[0]])

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {message}")


def read_cues(path: Path) -> tuple[str | KnownAnswer, ...]:
    text = read_text(path, LARGEST_CUE_FILE)
    if not (cues := tuple(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))):
        raise InputError(f"{path} holds no cue; write one on each line")
    is_named_json = path.suffix.lower() in _JSON_SUFFIXES
    if not any(_HAS_CUE_KEY.match(cue) or (is_named_json and cue[0] in "{[") for cue in cues):
        return cues
    # A repeated line is no second witness.
    questions: dict[object, KnownAnswer] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            question = _question(path, number, line)
            questions.setdefault((question.search, frozenset(question.expect)), question)
    return tuple(questions.values())


def _question(path: Path, number: int, text: str) -> KnownAnswer:
    place = f"{path}, line {number}"
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: not JSON; write one question on each line, as in {_EXAMPLE}") from None
    if not (isinstance(content, dict) and "cue" in content):
        raise InputError(f"{place}: no `cue`; write one question on each line, as in {_EXAMPLE}")
    line = checked(Path(place), content, FORMAT, _Line)
    if not line.cue.strip():
        raise InputError(f"{place}: its `cue` is empty")
    scope = sorted((kind, str(id)) for kind, id in (line.scope or {}).items() if id is not None)
    ids = line.expect if isinstance(line.expect, list) else [line.expect]
    return KnownAnswer(line.cue, tuple(scope), tuple(dict.fromkeys(map(str, ids))), path, number)
