"""Count the cases of a default check in which each operation of a store meets each kind of value.

A correct store notes what it is given, so the count does not depend on what the generators mean to send.
Fails if a pair is never sent.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from memconform_suite.contract import RULESET
from memconform_suite.rule import Rule
from memconform_suite.rules import rules_of
from scripts.strength import replay
from tests.broken.store_full import SoundEngine

OPERATIONS = (
    "add",
    "rewrite",
    "delete",
    "discard",
    "reopen",
    "recall",
    "list",
    "forget",
    "filter",
    "page",
    "expire",
)
KINDS = (
    *("long text", "other script", "long, other script", "quotes or lines", "equal texts", "id in 2 scopes"),
    *("odd id", "odd scope", "deep scope", "nested metadata", "100 at once", "100 and shared ids"),
    *("after 100 changes", "after reopening"),
)

Row = dict[str, Any]
Pair = tuple[str, str]


def _is_odd(name: str) -> bool:
    return not (name.isascii() and name.replace("-", "").isalnum())


class Observer(SoundEngine):
    def __init__(self, workdir: Path, met: dict[Pair, set[str]]) -> None:
        self._met, self._case, self._changes = met, workdir.name, 0
        super().__init__(workdir)
        mark = workdir / "reopened"
        self._was_reopened = mark.exists()
        self._note("reopen", self.rows.values())
        if self.rows:
            self._was_reopened = True
            mark.touch()

    def replay(self, action: str, *arguments: Any) -> None:
        self._changes += 1
        super().replay(action, *arguments)

    def _note(self, operation: str, rows: Iterable[Row]) -> None:
        if rows := list(rows):
            for kind in set(self._kinds(rows)):
                self._met.setdefault((operation, kind), set()).add(self._case)

    def _kinds(self, rows: list[Row]) -> Iterator[str]:
        known = {self.key(row["scope"], row["record_id"]): row for row in (*self.rows.values(), *rows)}
        texts, ids = (Counter(row[field] for row in known.values()) for field in ("text", "record_id"))
        for row in rows:
            text, is_shared = row["text"], ids[row["record_id"]] > 1
            is_long, is_foreign = len(text.encode(errors="replace")) > 250, not text.isascii()
            holds = (
                *(is_long, is_foreign, is_long and is_foreign, any(mark in text for mark in "\"'\n\\")),
                *(texts[text] > 1, is_shared, _is_odd(row["record_id"])),
                *(any(_is_odd(id) for _, id in row["scope"]), len(row["scope"]) >= 5),
                any(isinstance(value, dict) and value for value in row["metadata"].values()),
                *(len(rows) >= 100, len(rows) >= 100 and is_shared, self._changes >= 100, self._was_reopened),
            )
            yield from (kind for kind, is_so in zip(KINDS, holds, strict=True) if is_so)

    def flush(self, batch: int) -> None:
        self._changes += 1
        for operation in ("add", "rewrite", "expire"):
            self._note(
                operation, (row for row in self.pending.get(batch, ()) if self._write_of(row) == operation)
            )
        super().flush(batch)

    def _write_of(self, row: Row) -> str:
        if not self.is_live(row):
            return "expire"
        return "rewrite" if self.key(row["scope"], row["record_id"]) in self.rows else "add"

    def discard(self, batch: int) -> None:
        self._note("discard", self.pending.get(batch, ()))
        super().discard(batch)

    def delete(self, scope: Any, record_ids: list[str]) -> None:
        self._changes += 1
        self._note("delete", filter(None, (self.rows.get(self.key(scope, id)) for id in record_ids)))
        super().delete(scope, record_ids)

    def forget(self, scope: Any) -> None:
        self._note("forget", (self.rows[key] for key in self.doomed(scope)))
        super().forget(scope)

    def _served(self, operation: str, rows: list[Row]) -> list[Row]:
        self._note(operation, rows)
        return rows

    def recall(self, scope: Any, cue: str, limit: int) -> list[Row]:
        return self._served("recall", super().recall(scope, cue, limit))

    def records(self, scope: Any) -> list[Row]:
        return self._served("list", super().records(scope))

    def recall_where(self, scope: Any, cue: str, limit: int, where: Any) -> list[Row]:
        self._note("filter", self.ranked(self.visible(scope), cue))
        return list(super().recall_where(scope, cue, limit, where))

    def recall_page(self, scope: Any, cue: str, size: int, cursor: int | None) -> Any:
        if cursor == size:  # a search with a second page
            self._note("page", self.searched(scope, cue, size))
        return super().recall_page(scope, cue, size, cursor)


def cases_by_pair(rules: Iterable[Rule], seed: int) -> dict[Pair, int]:
    met: dict[Pair, set[str]] = {}
    store = replay.Subject(partial(Observer, met=met))
    for rule in rules:
        if store.takes(rule) and not rule.is_upgrade:
            found = store.first_failure(rule, replay.cases_of(rule, seed=seed))
            assert found is None, f"{rule.id}: {found.failure}"
    return {pair: len(met.get(pair, ())) for pair in product(OPERATIONS, KINDS)}


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--ruleset", type=int, default=RULESET)
    options = arguments.parse_args()
    counts = cases_by_pair(
        (rule for rule in rules_of("store") if rule.since <= options.ruleset), options.seed
    )
    print(" " * 20, *(f"{operation:>7}" for operation in OPERATIONS))
    for kind in KINDS:
        print(f"{kind:20}", *(f"{counts[operation, kind]:7}" for operation in OPERATIONS))
    empty = sum(not count for count in counts.values())
    print(f"{len(counts) - empty} of {len(counts)} pairs are sent")
    return 1 if empty else 0


if __name__ == "__main__":
    sys.exit(main())
