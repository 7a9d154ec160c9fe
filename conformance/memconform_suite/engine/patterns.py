"""What failures of one bug have in common, read from the logged calls of any family."""

import hashlib
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from string import ascii_lowercase, digits
from typing import Any, is_typeddict

import msgspec

from memconform_suite import answers
from memconform_suite.calling import Call
from memconform_suite.cases import case_to_json
from memconform_suite.engine.describe import shown_message
from memconform_suite.engine.search import Counterexample
from memconform_suite.engine.values import first_difference
from memconform_suite.failures import FailureKind, WrongAnswer

_QUOTED = re.compile(r"""(?<!\w)b?(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")
_CUT_SHORT = re.compile(r", from the first difference .*")  # said only of long answers
_VALUES = re.compile(r"\[.*\]|\{.*\}|\d[\d,.]*")
_ANSWER_KEYS = {
    key for shape in vars(answers).values() if is_typeddict(shape) for key in shape.__annotations__
}
_ORDINARY = frozenset(f"{ascii_lowercase}{digits} _-")
_LENGTHS, _COUNTS = (64, 255, 1000, 10_000), (16, 100, 1000)
_TAKE_A_HANDLE = ("flush", "discard")  # which is the adapter's own value


class Pattern(msgspec.Struct, frozen=True, omit_defaults=True):
    """A reduced failing case, without its values."""

    symptom: str
    methods: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # what is unusual about its calls, such as "text: U+0000"
    timed_rule: str = ""  # a race cannot be reduced, so its pattern is its rule and its symptom

    def explains(self, other: "Pattern", *, is_reduced: bool = True) -> bool:
        """A case that could not be fully reduced may still hold methods that play no part."""
        has_methods = self.methods == other.methods if is_reduced else set(self.methods) <= set(other.methods)
        is_alike = (self.symptom, self.timed_rule) == (other.symptom, other.timed_rule)
        return is_alike and has_methods and set(self.needs) <= set(other.needs)


class Explained(msgspec.Struct):
    """All that one known failure excuses."""

    fixed_cases: dict[str, dict[str, list[str]]] = {}  # rule -> symptom -> hashes of cases
    patterns: list[Pattern] = []

    def hashes(self, rule_id: str, symptom: str) -> list[str]:
        return self.fixed_cases.get(rule_id, {}).get(symptom, [])

    @property
    def symptoms(self) -> set[str]:
        return {each.symptom for each in self.patterns}.union(*self.fixed_cases.values())

    def add_case(self, rule_id: str, found: Counterexample) -> None:
        hashes = self.fixed_cases.setdefault(rule_id, {}).setdefault(symptom_of(found), [])
        hashes[:] = sorted({*hashes, case_hash(found.case)})

    def add_pattern(self, new: Pattern) -> None:
        """Of two that differ only in their needs, keep what both need."""
        for place, old in enumerate(self.patterns):
            if (old.symptom, old.methods, old.timed_rule) == (new.symptom, new.methods, new.timed_rule):
                shared = tuple(need for need in old.needs if need in new.needs)
                self.patterns[place] = msgspec.structs.replace(old, needs=shared)
                return
        self.patterns.append(new)


def case_hash(case: Any) -> str:
    return hashlib.sha256(json.dumps(case_to_json(case)).encode()).hexdigest()[:12]


def wording(kind: FailureKind, message: str) -> str:
    """The kind and the message, without the values of one case."""
    if kind != "wrong_answer":  # the adapter's own words follow, or the time that it was given
        message = re.split(r": | within ", message, maxsplit=1)[0]
    return f"{kind}: {_VALUES.sub('_', _QUOTED.sub('_', _CUT_SHORT.sub('', message)))}"


def symptom_of(found: Counterexample, *, is_timed: bool = False) -> str:
    """The last call, the kind, the message and the field that differs."""
    failure = found.failure
    symptom = wording(failure.kind, shown_message(failure))
    if isinstance(failure, WrongAnswer):
        place = first_difference(failure.expected, failure.actual) or ()
        place = place[: place.index("metadata") + 1] if "metadata" in place else place
        symptom += "".join(f" [{key}]" for key in place if key in _ANSWER_KEYS)
    return f"{found.calls[-1].method}(): {symptom}" if found.calls and not is_timed else symptom


def pattern_of(found: Counterexample, timed_rule: str = "") -> Pattern:
    if timed_rule:
        return Pattern(symptom_of(found, is_timed=True), timed_rule=timed_rule)
    methods = tuple(sorted({call.method for call in _steps(found.calls)}))
    return Pattern(symptom_of(found), methods, tuple(sorted(needs_of(found.calls))))


def needs_of(calls: list[Call]) -> set[str]:
    steps = _steps(calls)
    counts = Counter(call.method for call in steps)
    needs = {f"{method}() more than once" for method, count in counts.items() if count > 1}
    needs.update(f"over {count} calls" for count in _COUNTS if len(steps) > count)
    for call in steps:
        for argument in () if call.method in _TAKE_A_HANDLE else call.arguments:
            needs.update(_needs(argument, ""))
    return needs


def _steps(calls: list[Call]) -> list[Call]:
    return [call for call in calls[:-1] if not call.is_routine] + calls[-1:]


def _needs(value: Any, field: str) -> Iterator[str]:
    """Each oddity is given alone and with its field, so that the one can stay where the other varies."""
    for oddity in _oddities(value):
        yield oddity
        if field:
            yield f"{field}: {oddity}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _needs(key, field)
            yield from _needs(item, field or str(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _needs(item, field)


def _oddities(value: Any) -> Iterator[str]:
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str):
        yield from (f"over {length} characters" for length in _LENGTHS if len(value) > length)
        yield from ["an empty string"] * (not value) + ["white space at an end"] * (value != value.strip())
        for character in set(value) - _ORDINARY:
            if not character.isascii():
                yield from ("not ASCII", f"Unicode category {unicodedata.category(character)}")
            else:
                yield "upper case" if character.isupper() else f"U+{ord(character):04X}"
    elif isinstance(value, list | tuple):
        yield from (f"over {count} items" for count in _COUNTS if len(value) > count)
        yield from ["an empty list"] * (not value)
    elif value is None or isinstance(value, bool):
        yield json.dumps(value)
    elif isinstance(value, int | float) and not 0 < value < math.inf:
        yield "zero" if value == 0 else "a negative or infinite number"
