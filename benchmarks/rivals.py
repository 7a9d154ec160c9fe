"""What a team might run in place of parity. Each prints how many rows differ.

python benchmarks/rivals.py duckdb|datacompy BEFORE AFTER
"""

import sys

FIELDS = ("memory", "user_id", "agent_id", "created_at", "metadata")


def duckdb(before, after):
    from duckdb import execute

    differs = " OR ".join(f"a.{name} IS DISTINCT FROM b.{name}" for name in FIELDS)
    join = f"SELECT count(*) FROM read_json(?) a FULL JOIN read_json(?) b ON a.id = b.id WHERE {differs}"
    return execute(join, [before, after]).fetchone()[0]


def datacompy(before, after):
    import polars
    from datacompy import PolarsCompare

    frames = [polars.read_ndjson(name).unnest("metadata") for name in (before, after)]
    compared = PolarsCompare(*frames, join_columns="id")
    compared.report()
    return len(frames[0]) - compared.count_matching_rows()


if __name__ == "__main__":
    print({"duckdb": duckdb, "datacompy": datacompy}[sys.argv[1]](*sys.argv[2:]))
