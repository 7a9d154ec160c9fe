"""Puts the rows of `memconform audit export` into a LangGraph store: import_history.py ROWS STORE"""

import json
import sys
from pathlib import Path

from langgraph.store.sqlite import SqliteStore


def import_rows(rows, store):
    for row in rows:
        # A uuid would be a bad key: a summary has none, and a resumed session may repeat one.
        # A namespace's label cannot hold a dot.
        store.put(("history", row["source"].replace(".", "%2E")), str(row["position"]), row)


if __name__ == "__main__":
    rows_file, store_file = sys.argv[1:]
    with Path(rows_file).open("rb") as lines, SqliteStore.from_conn_string(store_file) as store:
        store.setup()
        import_rows(map(json.loads, lines), store)
