"""The SDK's sessions in SQLite or Postgres. It has no call that lists them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from memconform.stores.openai_agents.format import LAYOUT, MAIN, stored_fields, why_skipped
from memconform.stores.source import Companion, digest_of
from memconform.stores.sql.columns import records
from memconform.stores.sql.conversations import ConversationTables, Record, side_by_side
from memconform.stores.sql.database import Database, beside
from memconform.stores.store import ListedRow

_KEY = ("session_id",)
_MESSAGES = frozenset({"id", "session_id", "message_data", "created_at"})
_SESSIONS = frozenset({"session_id", "created_at", "updated_at"})
_TURN = ("message_type", "user_turn_number", "branch_turn_number", "tool_name")
_STRUCTURE = ("id", "message_id", "branch_id", "sequence_number", "created_at", *_TURN)
_ADVANCED = ("message_structure", "turn_usage", "branch_reservations", "session_clear_generations")


class SessionTables(ConversationTables):
    framework = "OpenAI Agents sessions"
    layout = LAYOUT

    def __init__(
        self, database: Database, table: str, name: str, *, has_branches: bool | None = None
    ) -> None:
        """`has_branches` says whether the application's class is the advanced one, if that is known."""
        super().__init__(database, table, name)
        self._structure = beside(table, "message_structure")
        self._is_known = has_branches is not None
        self._has_branches = has_branches if self._is_known else bool(database.columns(self._structure))

    @classmethod
    def own_tables(cls, database: Database, table: str) -> list[str] | None:
        """An application may name both tables itself, so their columns tell."""
        if not database.columns(table).keys() >= _MESSAGES or not (sessions := _sessions(database, table)):
            return None
        if not any(database.is_same(table, other) for other in database.tables()):
            return None  # a view, which is how to read the table as it is
        return [*sessions, *(beside(table, other) for other in _ADVANCED)]

    def hidden(self, fields: dict[str, Any]) -> str | None:
        is_stray = self._is_known and fields["branch"] is None
        return "in no branch, where AdvancedSQLiteSession finds nothing" if is_stray else why_skipped(fields)

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        for sessions in _sessions(self.database, self.collection):
            self.note_columns(sessions, _SESSIONS)
        messages = self.groups(self.collection, _MESSAGES, _KEY, ["id"])
        if not self._has_branches:
            yield from (self._row(row, MAIN) for _, rows in messages for row in rows)
            return
        order = "branch_id", "sequence_number", "id"
        is_there = self.database.columns(self._structure)
        structure = self.groups(self._structure, _STRUCTURE, _KEY, order) if is_there else iter(())
        count = digest = 0
        for (session,), (rows, places) in side_by_side(messages, structure):
            by_id = {row["id"]: row for row in rows}
            places = [place for place in places if place["message_id"] in by_id]
            yield from (self._row(by_id[place["message_id"]], place["branch_id"]) for place in places)
            placed = {place["message_id"] for place in places}
            yield from (self._row(row, None) for row in rows if row["id"] not in placed)
            count, digest = count + len(places), digest + int(digest_of(_turns(session, places)))
        what = "the numbers of the turns that a branch can start from"
        self.note(Companion("openai-agents:turns", what, count, is_per_row=True, digest=str(digest)))
        self._note_usage()

    def _row(self, row: Record, branch: str | None) -> ListedRow:
        fields = stored_fields(row["session_id"], branch, row["message_data"])
        fields["created_at"] = row["created_at"]
        return fields, None

    def _note_usage(self) -> None:
        if self.database.columns(table := beside(self.collection, "turn_usage")):
            rows = (row for page in self.database.pages(table) for row in records(page))
            digest = digest_of(row | {"id": None, "created_at": None} for row in rows)
            what, count = "the token usage of turns", self.database.count(table)
            self.note(Companion("openai-agents:usage", what, count, is_data=bool(count), digest=digest))


def _sessions(database: Database, table: str) -> list[str]:
    if database.columns(usual := beside(table, "agent_sessions")) and table == beside(
        table, "agent_messages"
    ):
        return [usual]
    return [other for other in database.tables() if database.columns(other).keys() == _SESSIONS]


def _turns(session: str, places: list[Record]) -> Iterator[list[Any]]:
    for branch, its in groupby(places, lambda place: place["branch_id"]):
        yield [session, branch, [[place.get(name) for name in _TURN] for place in its]]
