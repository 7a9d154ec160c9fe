"""An adapter that refuses one of our conventions fails the rule that tries it, and no other.

Other rules need conventions too: a cache that mixes up two null ids shows only in a pair of entries. So
their cases keep a convention until the adapter is seen to refuse it, and from then on go without.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from memconform_suite.calling import Connection
from memconform_suite.cases import parts_of, with_parts_changed
from memconform_suite.contract import FAMILIES
from memconform_suite.engine.search import Counterexample, try_case
from memconform_suite.rule import Convention, Rule
from memconform_suite.rules import rules_of

# A bridge is given the same entries as admission.
_TRIED_IN = {"admission": "admission", "bridge": "admission", "audit": "audit"}


@cache
def _tried_elsewhere(rule: Rule) -> dict[Convention, Rule]:
    others = rules_of(_TRIED_IN[rule.family]) if rule.family in _TRIED_IN else ()
    return {convention: other for other in others if other.id != rule.id for convention in other.conventions}


class Trials:
    """Tries cases on one adapter."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # For each rule apart, so that no result depends on which rules a job ran before.
        self._is_refused: defaultdict[str, dict[Convention, bool]] = defaultdict(dict)

    def attempt(
        self, rule: Rule, case: Any, on_tried: Callable[[], None] = lambda: None, most_work: float = math.inf
    ) -> Counterexample | None:
        is_refused = self._is_refused[rule.id]
        sent = case
        for convention in filter(is_refused.get, is_refused):
            sent = with_parts_changed(sent, convention.without)
        found = try_case(rule, sent, self._connection, on_tried, most_work)
        if found is None or found.failure.kind == "timeout":  # a second wait would cost too much
            return found
        if self._finds_refused(rule, sent):
            return self.attempt(rule, case)
        for convention in rule.conventions:
            if case == convention.case and self._passes_without(rule, convention):
                found.failure.cause = f"{convention.cause} The same case passes without that."
        return found

    def _finds_refused(self, rule: Rule, case: Any) -> bool:
        """Ask about the conventions that this case is the first to hold."""
        is_refused, others = self._is_refused[rule.id], _tried_elsewhere(rule)
        parts = list(parts_of(case)) if others else []
        for convention, owner in others.items():
            if convention in is_refused or all(convention.without(part) is part for part in parts):
                continue
            is_refused[convention] = (
                self._connection.methods.issuperset(FAMILIES[owner.family].required)
                and try_case(owner, convention.case, self._connection) is not None
                and self._passes_without(owner, convention)
            )
            if is_refused[convention]:
                return True
        return False

    def _passes_without(self, owner: Rule, convention: Convention) -> bool:
        control = with_parts_changed(convention.case, convention.without)
        return try_case(owner, control, self._connection) is None
