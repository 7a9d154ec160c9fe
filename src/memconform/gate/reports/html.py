"""The gate as one page that needs no other file, no network and no script."""

from collections.abc import Mapping
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader

from memconform.gate import parts
from memconform.gate.part import running_order
from memconform.gate.verdict import REFERENCE_NOTE, Verdict
from memconform_suite.reports.html import templates

_MOST_ROWS = 200


def gate_page(verdict: Verdict) -> str:
    order = [part.name for part in running_order()]  # the team's own data comes before the long list of rules
    sections = sorted(verdict.outcomes, key=lambda outcome: order.index(outcome.name))
    return rendered(
        "gate.html",
        verdict=verdict,
        questions=verdict.questions,
        sections=sections,
        reference_note=REFERENCE_NOTE,
    )


def rendered(template: str, filters: Mapping[str, Any] | None = None, **values: Any) -> str:
    """A template of the gate, of a part or of the suite. Every value is escaped."""
    environment = templates(__package__)
    assert environment.loader
    environment.loader = ChoiceLoader([environment.loader, FileSystemLoader(parts.__path__)])
    environment.filters.update(filters or {}, number="{:,}".format)
    return environment.get_template(template).render(most_rows=_MOST_ROWS, **values)
