"""A LanceDB table, with no adapter.

memconform check examples/stores/lancedb_store.py:table
"""

from datetime import timedelta

import lancedb
import pyarrow as pa

SCHEMA = pa.schema(
    dict.fromkeys(("id", "text", "user", "agent"), pa.string()) | {"vector": pa.list_(pa.float32(), 64)}
)


def table(workdir):
    database = lancedb.connect(workdir, read_consistency_interval=timedelta(0))
    return database.create_table("memories", schema=SCHEMA, exist_ok=True)
