"""How well a failure names its defect, judged by how the rule came to fail.

The rule that is about a defect meets it among its first fixed cases, and needs all of that case to show
it. Other rules stumble on it: late, by a draw, or in one part of a case that was built for something else.
Or they fail in an aside: something that they rely on, and that is another rule's subject.
`python -m scripts.strength.findings` measures the weights below. Nothing here depends on the time left.
"""

import hashlib
import math
import pickle
import re
from typing import Any

from memconform.base.redaction import redacted_message
from memconform_suite.contract import STRICT
from memconform_suite.engine.blame import unused_step
from memconform_suite.engine.results import Clue
from memconform_suite.engine.search import Counterexample, Discovery
from memconform_suite.engine.values import first_difference
from memconform_suite.failures import RuleFailure, WrongAnswer
from memconform_suite.rule import Drawn, Enumerated, Rule

_BY_BREADTH = (0.0, 1.5, 3.0, 4.5, 14.0)  # the broadest rules only combine the others
_STRICT, _LATER_SOURCE, _DRAWN, _PASSED_BEFORE = 2.5, 4.0, 2.0, 1.8
_REDUCED, _CALLS, _OTHER_WORDS = 1.0, 2.0, 1.5
_ASIDE = 12.0  # so that nearly any rule that fails in its own subject comes first
_LARGE, _LARGE_BYTES = 6.0, 10_000  # a large case holds much that it was not built for
_FARTHEST_POINTED = 9.0
_TIMED = 6.0  # a defect that shows without a race is best shown without one

_STEM = 5
_IN_MOST_MESSAGES = {"admit", "recal", "recor", "resul", "serve", "sourc"}
_DETAILS = re.compile(r"'[^']*'|\d+|, (from the first|as ).*")


def clue_of(rule: Rule, discovery: Discovery) -> Clue:
    found, failure = discovery.reduced, discovery.reduced.failure
    name, field = rule.id.partition(".")[2], _field(failure)
    message = redacted_message(str(failure))  # first, since a secret without its digits is not recognised
    symptom = f"{_DETAILS.sub('', message)} {field}".strip()
    names_it = field.replace("_", "-") == name or bool(_stems(symptom) & _stems(name))
    by_failure = (
        _REDUCED * discovery.was_reduced
        + _distance_by_calls(rule, _steps(found))
        + _OTHER_WORDS * (not names_it)
    )
    by_case = least_distance(rule, discovery.source, discovery.passed_before, is_large(discovery.case))
    is_aside = failure.is_aside or (rule.is_about_sequence and _steps(found) == 1)
    is_aside = is_aside or bool(unused_step(rule, found.calls))
    distance = _bounded(rule, by_case + by_failure) + _ASIDE * is_aside
    case = hashlib.sha256(ascii(found.case).encode()).hexdigest()
    return Clue(distance, symptom, bool(failure.cause), case)


def least_distance(
    rule: Rule, source: Drawn | Enumerated, passed_before: int, is_large_case: bool = False
) -> float:
    """The part of the distance that is known before the case is tried."""
    return _bounded(
        rule,
        _BY_BREADTH[rule.breadth]
        + _TIMED * rule.is_timed
        + _STRICT * (STRICT in (rule.level, source.level))
        + _LATER_SOURCE * (source is not rule.sources[0])
        + _DRAWN * isinstance(source, Drawn)
        + _PASSED_BEFORE * math.log(1 + passed_before / 10)
        + _LARGE * is_large_case,
    )


def is_large(case: Any) -> bool:
    return len(pickle.dumps(case)) > _LARGE_BYTES


def _bounded(rule: Rule, distance: float) -> float:
    """Pointed rules that meet at the bound lead in their own order: the later build on the earlier."""
    return min(distance, _FARTHEST_POINTED) if rule.is_pointed else distance


def _distance_by_calls(rule: Rule, steps: int) -> float:
    fewest = 2 if rule.is_about_sequence else 1
    return _CALLS * math.log((max(steps, fewest) + 1) / (fewest + 1))


def _steps(found: Counterexample) -> int:
    return max(1, sum(not call.is_routine for call in found.calls))


def _field(failure: RuleFailure) -> str:
    """The innermost key at which the answer differs."""
    place = first_difference(failure.expected, failure.actual) if isinstance(failure, WrongAnswer) else None
    return next((step for step in reversed(place or ()) if isinstance(step, str)), "")


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall("[a-z]{4,}", text.lower())} - _IN_MOST_MESSAGES
