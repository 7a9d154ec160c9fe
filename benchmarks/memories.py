"""Dumps of generated mem0 rows, of about 330 bytes each, and what migrations made of them."""

import json
import random
import uuid
from array import array
from datetime import UTC, datetime, timedelta

DIFFERENCES = 100
USERS = 20_000

_letters = random.Random(0)
_WORDS = ["".join(_letters.choices("etaoinshrdlucmfw", k=_letters.randint(3, 9))) for _ in range(5000)]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_START = datetime(2026, 1, 1, tzinfo=UTC)


def memory(number, users=USERS):
    """The same row for the same number, so that no side needs to be held in memory."""
    draw = random.Random(number)
    row = {
        "id": str(uuid.UUID(int=draw.getrandbits(128))),
        "memory": " ".join(draw.choices(_WORDS, k=20)),
        "user_id": f"user-{draw.randrange(users):05}",
    }
    if draw.random() < 0.3:
        row["agent_id"] = f"agent-{draw.randrange(4)}"
    row["created_at"] = (_START + timedelta(microseconds=draw.getrandbits(44))).isoformat()
    row["metadata"] = {"topic": draw.choice(_WORDS[:40]), "importance": draw.randint(1, 10)}
    return row


def damaged(row, way):
    """The rows that a faulty migration writes in its place."""
    return [
        [row | {"memory": row["memory"][:-3]}],
        [row | {"metadata": row["metadata"] | {"importance": 0}}],
        [row | {"user_id": "user-00000" if row["user_id"] != "user-00000" else "user-00001"}],
        [],
    ][way % 4]


def without_topic(row):
    return row | {"metadata": {"importance": row["metadata"]["importance"]}}


def as_langgraph_item(row):
    """Another layout, with a new id, and the time in microseconds since 1970."""
    made = (datetime.fromisoformat(row["created_at"]) - _EPOCH) // timedelta(microseconds=1)
    return {
        "namespace": ["memories", row["user_id"], *filter(None, [row.get("agent_id")])],
        "key": row["id"][::-1],
        "value": {"text": row["memory"], "created_at": made, **row["metadata"]},
    }


def write_dumps(folder, rows, migrations, make=memory):
    """`before`, and a shuffled file for each migration by its name. 100 rows are damaged in each."""
    paths = {name: folder / f"{name}-{rows}.jsonl" for name in ("before", *migrations)}
    ends = array("q", [0])
    with paths["before"].open("w") as before:
        for number in range(rows):
            ends.append(ends[-1] + before.write(json.dumps(make(number)) + "\n"))
    order = array("q", range(rows))
    random.Random(0).shuffle(order)
    for name, migrate in migrations.items():
        with paths["before"].open("rb", buffering=0) as before, paths[name].open("w") as after:
            for place, number in enumerate(order):
                before.seek(ends[number])
                row = json.loads(before.read(ends[number + 1] - ends[number]))
                for written in damaged(row, place) if place < DIFFERENCES else [row]:
                    after.write(json.dumps(migrate(written)) + "\n")
    return paths


def tenfold(path):
    """Each row ten times, with another digit before its id and its text. Drawing all would take minutes."""
    larger = path.with_suffix(".tenfold.jsonl")
    with path.open("rb") as rows, larger.open("wb") as file:
        for row in rows:
            marked = row.replace(b'"id": "', b'"id": "#').replace(b'"memory": "', b'"memory": "#')
            file.write(b"".join([marked.replace(b"#", b"%d" % digit) for digit in range(10)]))
    return larger
