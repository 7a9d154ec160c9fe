"""The parts' results and the policy give one verdict, from which every report is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memconform.gate.config import Config
from memconform.gate.part import AnyPart, Outcome, Stopped, all_parts, not_completed
from memconform.gate.questions import Answer, config_lines, merged
from memconform_suite.reports.questions import QuestionList

REFERENCE_NOTE = "checked memconform's own reference, not your code, because the config has no [adapter]"


@dataclass(frozen=True)
class Verdict:
    outcomes: tuple[Outcome, ...]
    is_in_tool_table: bool = False  # the config is under [tool.memconform], so answers go there

    @property
    def passed(self) -> bool:
        return self.status in ("passed", "partial")

    @property
    def status(self) -> str:
        statuses = {outcome.status for outcome in self.outcomes}
        return next(status for status in ("failed", "undecided", "partial", "passed") if status in statuses)

    @property
    def headline(self) -> str:
        names = ", ".join(outcome.name for outcome in self.outcomes if outcome.status == self.status)
        if self.status == "partial":
            return f"Gate PASSED (partial), with skips in: {names}"
        return f"Gate {self.status.upper()}: {names}"

    @property
    def reference_note(self) -> str | None:
        names = ", ".join(outcome.name for outcome in self.outcomes if outcome.checked_reference)
        return f"Note: {names} {REFERENCE_NOTE}." if names else None

    @property
    def questions(self) -> QuestionList:
        asked = [(outcome.name, *each) for outcome in self.outcomes for each in outcome.questions]
        items = [(f"{part}: {question}", self._lines(answer)) for part, question, answer in asked]
        answers = [answer for _, _, answer in asked if answer]
        together = self._lines(merged(answers)) if len(answers) > 1 else ""
        return QuestionList(items, "set in the config", together, "set in the config")

    def _lines(self, answer: Answer) -> str:
        return config_lines(answer, is_in_tool_table=self.is_in_tool_table)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "memconform-gate",
            "version": 1,
            "passed": self.passed,
            "verdict": self.status,
            "questions": [
                {"part": outcome.name, "question": question, "config": self._lines(answer)}
                for outcome in self.outcomes
                for question, answer in outcome.questions
            ],
            "reference_note": self.reference_note,
            "parts": {
                outcome.name: {
                    "status": outcome.status,
                    "summary": outcome.summary,
                    "checked_reference": outcome.checked_reference,
                    "demands": [
                        {"name": demand.name, "held": demand.held, "message": demand.message}
                        for demand in outcome.demands
                    ],
                }
                for outcome in self.outcomes
            },
            **{part.name: None for part in all_parts()},
            **{outcome.name: outcome.result.to_json() for outcome in self.outcomes if outcome.result},
        }


def judge(
    config: Config, results: Mapping[str, AnyPart | Stopped], *, is_in_tool_table: bool = False
) -> Verdict:
    outcomes: dict[type[AnyPart], Outcome] = {}
    # Last to first, so that a part's demands can depend on the outcome of the parts that need it.
    for part, settings in reversed(config.settings.items()):
        result = results[part.name]
        checked_reference = config.adapter is None and part.uses_adapter(settings)
        if isinstance(result, Stopped):
            demand = not_completed(str(result))
            outcomes[part] = Outcome(part.name, demand.message, (demand,), None, checked_reference)
        else:
            result = result.under(config.policy.of(part))
            dependents = {other.name: outcomes[other] for other in outcomes if part.name in other.needs}
            demands = tuple(result.demands(config.policy.of(part), dependents))
            questions = tuple(result.questions(settings))
            outcomes[part] = Outcome(
                part.name, result.summary(), demands, result, checked_reference, questions
            )
    return Verdict(tuple(outcomes[part] for part in all_parts() if part in outcomes), is_in_tool_table)
