"""What a target holds and serves, so that a fault is known to have changed it."""

import json
import math
from collections import Counter
from dataclasses import replace

from tests.generated.files import described
from tests.generated.layouts import OWNERS
from tests.generated.served import Connector


def _without_nulls(value):
    if not isinstance(value, dict):
        return value
    inner = {name: _without_nulls(each) for name, each in value.items()}
    return {name: each for name, each in inner.items() if each not in (None, {})}


def _held(side, ids):
    """A stamp means nothing, and a minted id only if rows share it."""
    sharing = Counter(row["id"] for row in side.rows)
    rows = [{role: value for role, value in row.items() if role != "stamp"} for row in side.rows]
    if ids != "kept":
        rows = [row | {"id": sharing[row["id"]]} for row in rows]
    spelled = replace(side, rows=rows).spelled()
    return sorted(json.dumps(_without_nulls(row), sort_keys=True, default=str) for row in spelled)


def _found(side):
    """Each owner's top ten for each of their texts. Rows with one text and one owner tie."""
    store = Connector(**described(side))
    owners = {row["id"]: store.owner_of(row) for row in store.rows()}
    return [
        [(hit["text"], owners.get(hit["id"])) for hit in store.search(store.owner_of(row), row["text"], 10)]
        for row in store.rows()
    ]


def _nearest(side):
    """The two nearest texts to each row, among those of its owner."""

    def dot(one, other):
        return sum(x * y for x, y in zip(one, other, strict=True))

    distance = {
        "Cosine": lambda cue, vector: -dot(cue, vector) / math.hypot(*vector),
        "Dot": lambda cue, vector: -dot(cue, vector),
        "Euclid": math.dist,
    }[side.settings["metric"]]

    def nearest(row):
        own = [other for other in side.rows if all(other.get(k) == row[k] for k in OWNERS if k in row)]
        return [each["text"] for each in sorted(own, key=lambda o: distance(row["vector"], o["vector"]))[:2]]

    return list(map(nearest, side.rows)), side.settings["vector_name"]


def differs(right, faulty, ids):
    if right.settings == faulty.settings:
        return _held(right, ids) != _held(faulty, ids)
    serves = _found if right.layout.name == "connector" else _nearest
    return serves(right) != serves(faulty)
