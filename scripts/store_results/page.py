"""docs/stores.md, from the kept results and the entries that explain them."""

import ast
from pathlib import Path
from textwrap import dedent

from scripts.store_results.entries import FAULTS, LABELS, Entry, explaining
from scripts.store_results.measured import Measured
from scripts.store_results.stores import REPOSITORY, STORES

PAGE = REPOSITORY / "docs" / "stores.md"
_HERE = Path(__file__).parent

# The first word that is in a rule's id gives its column. Any other rule is about records.
_COLUMNS = {
    "listing": ("listing",),
    "metadata": ("metadata",),
    "threads": ("overlapping",),
    "processes": ("processes",),
    "crashes": ("killed",),
    "scopes": ("scopes", "any-scope", "visible"),
    "search": ("limit", "cue", "found", "relevance", "recalled"),
}
_SHOWN = ("scopes", "records", "search", "listing", "metadata", "threads", "processes", "crashes")


def _column_of(rule: str) -> str:
    return next((name for name, words in _COLUMNS.items() if any(word in rule for word in words)), "records")


def _cell(store: str, measured: Measured, column: str) -> str:
    ran = {rule: outcome for rule, outcome in measured.rules.items() if _column_of(rule) == column}
    failed = {explaining(store, rule, each.failure) for rule, each in ran.items() if each.status == "failed"}
    marks = [label for entry, label in LABELS.items() if entry in failed]
    if not failed and any(each.status == "passed" for each in ran.values()):
        marks = ["ok"]
    return " ".join(marks) or "-"


def _row(store: str, measured: Measured) -> str:
    product, comma, backend = STORES[store].title.partition(",")
    cells = [f"{product} {measured.version}{comma}{backend}", measured.visibility]
    cells += [_cell(store, measured, column) for column in _SHOWN]
    return f"| {' | '.join(cells)} |"


def snippet(reproduction: str) -> str:
    module, _, name = reproduction.partition(":")
    source = (_HERE / "reproductions" / f"{module}.py").read_text(encoding="utf-8")
    [function] = [node for node in ast.parse(source).body if getattr(node, "name", None) == name]
    return dedent("\n".join(source.splitlines()[function.lineno : function.end_lineno]))


def _fault(entry: Entry) -> str:
    code = snippet(entry.reproduction)
    return f"**{LABELS[entry]}.** {entry.text} (`{entry.rules[0]}`)\n```py\n{code}\n```"


def render(results: dict[str, Measured]) -> str:
    header = ("store", "visibility", *_SHOWN)
    table = [f"| {' | '.join(header)} |", "|-" * len(header) + "|", *map(_row, results, results.values())]
    return (
        (_HERE / "template.md")
        .read_text(encoding="utf-8")
        .format(
            table="\n".join(table),
            faults="\n\n".join(map(_fault, FAULTS)),
        )
    )
