"""docs/stores.md, from the kept results and the entries that explain them."""

import ast
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from textwrap import dedent, fill

from scripts.store_results.entries import FAULTS, LABELS, Entry, explaining
from scripts.store_results.measured import Measured
from scripts.store_results.stores import REPOSITORY, STORES, Store

PAGE = REPOSITORY / "docs" / "stores.md"
_HERE = Path(__file__).parent

_PROMISES = {"threads": ("overlapping",), "processes": ("processes",), "crashes": ("killed",)}
# For each family, its columns and the words that put a rule there. Any other rule is in the one with none.
_COLUMNS: dict[str, dict[str, tuple[str, ...]]] = {
    "store": {
        "scopes": ("scopes", "any-scope", "visible"),
        "records": (),
        "search": ("limit", "cue", "found", "relevance", "recalled"),
        "listing": ("listing",),
        "metadata": ("metadata",),
        "forgetting": ("forg",),
        "filters": ("filter-",),
        "paging": ("pages",),
        "expiry": ("expire",),
        "mixed": ("mixed",),
        **_PROMISES,
    },
    "conversation": {
        "scopes": ("scopes", "apart"),
        "messages": (),
        "order": ("oldest", "order"),
        "limit": ("limit",),
        "removal": ("pop", "clear"),
        "mixed": ("any-history",),
        **_PROMISES,
    },
}


def _column_of(family: str, rule: str) -> str:
    """Of several that fit, the last: `filter-before-limit` is about filters."""
    columns = _COLUMNS[family]
    fitting = [name for name, words in columns.items() if any(word in rule for word in words)]
    return fitting[-1] if fitting else next(name for name, words in columns.items() if not words)


def _cell(store: Store, measured: Measured, column: str) -> str:
    ran = {rule: each for rule, each in measured.rules.items() if _column_of(store.family, rule) == column}
    failed = {
        explaining(store.name, rule, each.failure) for rule, each in ran.items() if each.status == "failed"
    }
    marks = [label for entry, label in LABELS.items() if entry in failed]
    if not failed and any(each.status == "passed" for each in ran.values()):
        marks = ["ok"]
    return " ".join(marks) or "-"


def _row(store: Store, measured: Measured) -> list[str]:
    product, comma, backend = store.title.partition(",")
    return [
        f"{product} {measured.version}{comma}{backend}",
        *([measured.visibility] if store.family == "store" else []),
        *(_cell(store, measured, column) for column in _COLUMNS[store.family]),
        f"{measured.cpu_seconds:.0f} s",
    ]


def _table(family: str, results: dict[str, Measured]) -> str:
    header = ["store", *(["visibility"] if family == "store" else []), *_COLUMNS[family], "CPU"]
    rows = [_row(STORES[name], each) for name, each in results.items() if STORES[name].family == family]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["-"] * len(header), *rows))


def snippet(reproduction: str) -> str:
    module, _, name = reproduction.partition(":")
    source = (_HERE / "reproductions" / f"{module}.py").read_text(encoding="utf-8")
    [function] = [node for node in ast.parse(source).body if getattr(node, "name", None) == name]
    return dedent("\n".join(source.splitlines()[function.lineno : function.end_lineno]))


def _fault(entry: Entry) -> str:
    text = fill(
        f"**{LABELS[entry]}.** {entry.text} The rule `{entry.rules[0]}` finds it.",
        120,
        break_on_hyphens=False,
    )
    return f"{text}\n\n```py\n{snippet(entry.reproduction)}\n```"


def _faults() -> Iterator[str]:
    for library, entries in groupby(FAULTS, lambda entry: STORES[entry.stores[0]].title.partition(",")[0]):
        yield f"### {library}"
        yield from map(_fault, entries)


def render(results: dict[str, Measured]) -> str:
    return (
        (_HERE / "template.md")
        .read_text(encoding="utf-8")
        .format(
            stores=_table("store", results),
            conversations=_table("conversation", results),
            store_count=len(results),
            fault_count=len(FAULTS),
            profile=" or ".join(sorted({f"`{measured.profile}`" for measured in results.values()})),
            faults="\n\n".join(_faults()),
        )
    )
