"""Reading the collector's vector rows, without their embeddings, from the legacy Postgres."""

from collections import defaultdict
from collections.abc import Container
from operator import itemgetter

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.postgres import PAGE_ROWS, read_postgres
from memconform.scan.contents import JsonRow

TABLE = "transcript_chunks"
_QUERY = f'SELECT session_id::text, chunk_idx::bigint, "timestamp"::text, text_preview::text FROM {TABLE}'


def read_vectors(
    url: str, timeout: float, progress: Progress, only: Container[str] | None = None
) -> dict[str, list[JsonRow]]:
    sessions: defaultdict[str, list[JsonRow]] = defaultdict(list)
    with read_postgres(url, timeout) as database:
        if not database.has_table(TABLE):
            raise InputError(
                f"{database.name} has no table {TABLE} on its search path; "
                "check the database's name, or scan without Postgres"
            )
        count = 0
        for count, row in enumerate(database.rows(_QUERY), 1):
            if None in (row["session_id"], row["chunk_idx"], row["text_preview"]):
                raise InputError(f"{database.name}: a row of {TABLE} lacks its session, index or text")
            if only is None or row["session_id"] in only:
                sessions[row.pop("session_id")].append(row)
            if count % PAGE_ROWS == 0:
                progress("Postgres rows", count, None)
        progress("Postgres rows", count, count)
    return {session: sorted(rows, key=itemgetter("chunk_idx")) for session, rows in sessions.items()}
