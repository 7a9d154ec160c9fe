"""docs/stores.md, from the kept results and the entries that explain them."""

import ast
from pathlib import Path
from textwrap import dedent

from scripts.store_results.entries import DIFFERENCES, FAULTS, LABELS, Entry, explaining
from scripts.store_results.measure import short_id, store_rules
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
    rules = [short_id(rule.id) for rule in store_rules() if _column_of(rule.id) == column]
    ran = {rule: measured.rules[rule] for rule in rules if rule in measured.rules}
    failed = {explaining(store, rule, each.failure) for rule, each in ran.items() if each.status == "failed"}
    marks = [label for entry, label in LABELS.items() if entry in failed]
    if not failed and any(each.status == "passed" for each in ran.values()):
        marks = ["ok"]
    return " ".join(marks + ["?"] * (len(ran) < len(rules))) or "-"


def _row(store: str, measured: Measured | None) -> str:
    if measured is None:
        return f"| {STORES[store].title} | | {' | '.join('?' * len(_SHOWN))} | |"
    product, comma, backend = STORES[store].title.partition(",")
    cells = [f"{product} {measured.version}{comma}{backend}", measured.visibility]
    cells += [_cell(store, measured, column) for column in _SHOWN]
    seconds = sum(outcome.seconds for outcome in measured.rules.values())
    return f"| {' | '.join(cells)} | {seconds:.0f} |"


def snippet(reproduction: str) -> str:
    module, _, name = reproduction.partition(":")
    source = (_HERE / "reproductions" / f"{module}.py").read_text(encoding="utf-8")
    [function] = [node for node in ast.parse(source).body if getattr(node, "name", None) == name]
    return dedent("\n".join(source.splitlines()[function.lineno : function.end_lineno]))


def _fault(entry: Entry) -> str:
    code = snippet(entry.reproduction or "")
    return f"**{LABELS[entry]}.** {entry.text} (`{entry.rules[0]}`)\n```py\n{code}\n```"


def render(results: dict[str, Measured | None]) -> str:
    header = ("store", "visibility", *_SHOWN, "seconds")
    table = [f"| {' | '.join(header)} |", "|-" * len(header) + "|", *map(_row, results, results.values())]
    return (
        (_HERE / "template.md")
        .read_text(encoding="utf-8")
        .format(
            table="\n".join(table),
            profiles=" and ".join(sorted({measured.profile for measured in results.values() if measured})),
            faults="\n\n".join(map(_fault, FAULTS)),
            differences="\n".join(f"- **{LABELS[entry]}.** {entry.text}" for entry in DIFFERENCES),
        )
    )
