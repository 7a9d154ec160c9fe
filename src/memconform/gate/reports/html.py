"""The gate as one page that needs no other file, no network and no script."""

from collections import Counter
from itertools import groupby
from typing import Any

from memconform.gate.findings import Audited
from memconform.gate.reports.strips import GROUPS, LEGEND, Strip, strips_of
from memconform.gate.verdict import Verdict
from memconform.parity.differences import KINDS
from memconform.parity.result import MEANINGS, place_of
from memconform.parity.sides import quoted, spelled
from memconform.rows.reconcile import by_reason
from memconform_suite.reports.html import templates

# A browser lays out only the pages that are open, and still searches those that are closed.
SESSIONS_IN_VIEW, SESSIONS_ON_A_PAGE = 20, 200
MOST_ROWS = 200
STRIP_CELLS = 120


def gate_page(verdict: Verdict) -> str:
    environment = templates(__package__)
    environment.filters.update(spelled=spelled, quoted=quoted, place=place_of, by_reason=by_reason)
    environment.filters["number"] = "{:,}".format
    found = verdict.findings
    audit = found.audit if isinstance(found.audit, Audited) else None
    return environment.get_template("gate.html").render(
        verdict=verdict,
        check=found.conformance,
        parity=found.parity if found.parity and found.parity.failure is None else None,
        kinds={kind: MEANINGS[kind] for kind in KINDS},
        most_rows=MOST_ROWS,
        audit=audit,
        **(_sessions(strips_of(audit.report["sources"])) if audit else {}),
    )


def _sessions(strips: list[Strip]) -> dict[str, Any]:
    entries: Counter[str] = Counter()
    for strip in strips:
        entries += strip.entries_by_kind
    groups = {GROUPS[group]: list(members) for group, members in groupby(strips, lambda strip: strip.group)}
    return {
        "groups": groups,
        "legend": LEGEND,
        "entries": entries,
        "in_view": SESSIONS_IN_VIEW,
        "page_size": SESSIONS_ON_A_PAGE,
        "cells": STRIP_CELLS,
    }
