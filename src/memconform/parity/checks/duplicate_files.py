"""Whether the files of one side are parts of one store, and not the same rows twice."""

from collections.abc import Iterator
from itertools import pairwise

from memconform.parity.checks.check import Check
from memconform.parity.keys import TABLES
from memconform.parity.questions import Question, old_or_new
from memconform.parity.side import Side


class DuplicateFilesCheck(Check):
    def questions(self) -> Iterator[Question]:
        for side, table in zip((self.comparison.before, self.comparison.after), TABLES, strict=True):
            if len(side.files) > 1 and (twins := self._twins(side, table)):
                yield Question(
                    f"{twins[0]} and {twins[1]} hold the same rows, and both were read as parts of the "
                    f"{old_or_new(side.word)} store. If one is a copy of the other, put --after between "
                    "them; in the gate, list it under after."
                )

    def _twins(self, side: Side, table: str) -> tuple[str, str] | None:
        """Two files with one id for one owner or one text; or in which most texts are the same."""
        workspace, names = self.comparison.workspace, list(side.files)
        bounds = pairwise([*side.files.values(), len(side)])
        workspace.fill(
            "files",
            {"file": "INTEGER", "first": "INTEGER", "stop": "INTEGER"},
            ((n, *b) for n, b in enumerate(bounds)),
        )
        workspace.run(f"CREATE OR REPLACE TABLE filed AS FROM {table} ASOF JOIN files ON n >= first")
        keys = "SELECT DISTINCT file, {} AS key, stop - first AS rows FROM filed WHERE {}".format
        shared = (
            "SELECT a.file, b.file FROM ({0}) a JOIN ({0}) b ON a.key = b.key AND a.file < b.file "
            "GROUP BY ALL {1}"
        ).format
        queries = (
            *(shared(keys(f"hash(id, {other})", "id <> 0"), "") for other in ("scope", "text")),
            shared(keys("text", "true"), "HAVING 2 * count(*) > greatest(max(a.rows), max(b.rows))"),
        )
        found = (
            (names[one], names[other])
            for query in queries
            for one, other in workspace.rows(f"{query} ORDER BY ALL")
        )
        return next((twins for twins in found if not side.source.are_two_tables(*twins)), None)
