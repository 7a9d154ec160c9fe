"""The parts' results and the policy give one verdict, from which every report is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memconform.gate.config import Config
from memconform.gate.part import AnyPart, Outcome, Stopped, all_parts, not_completed

REFERENCE_NOTE = "checked memconform's own reference, not your code, because the config has no [adapter]"


@dataclass(frozen=True)
class Verdict:
    outcomes: tuple[Outcome, ...]

    @property
    def passed(self) -> bool:
        return self.status != "failed"

    @property
    def status(self) -> str:
        statuses = {outcome.status for outcome in self.outcomes}
        return next(status for status in ("failed", "partial", "passed") if status in statuses)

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

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "memconform-gate",
            "version": 1,
            "passed": self.passed,
            "verdict": self.status,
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


def judge(config: Config, results: Mapping[str, AnyPart | Stopped]) -> Verdict:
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
            outcomes[part] = Outcome(part.name, result.summary(), demands, result, checked_reference)
    return Verdict(tuple(outcomes[part] for part in all_parts() if part in outcomes))
