"""What goes wrong in migrations. A fault changes the memories between the old store and the new one.

A memory's `vector`, if it has that key, is written in place of the right one. None is no vector.
"""

import uuid
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memconform_suite.embedding import embed
from tests.migrations.corpus import deleted, other_embed


class Fault(NamedTuple):
    plant: Callable[[list[dict]], list[dict]]
    cause: str
    says: str  # a part of the cause's title


def with_new_ids(memories):
    return [memory | {"id": str(uuid.uuid5(uuid.NAMESPACE_OID, memory["id"]))} for memory in memories]


def _each(field, change):
    return lambda memories: [m | {field: change(m[field])} if field in m else m for m in memories]


def _owners(**new_ids):
    return _each("user_id", lambda user: new_ids.get(user, user))


def _without(field):
    return lambda memories: [{name: m[name] for name in m if name != field} for m in memories]


def _first_page(memories):
    seen = Counter()
    return [m for m in memories if seen.update([m["user_id"]]) or seen[m["user_id"]] <= 20]


def _a_private_one(memories):
    texts = Counter(memory["text"] for memory in memories)
    return next(m for m in memories if m["user_id"] == "ann" and texts[m["text"]] == 1)


def _one_moved(memories):
    moved = _a_private_one(memories)
    return with_new_ids([m | {"user_id": "Bob"} if m is moved else m for m in memories])


def _one_copied(memories):
    return with_new_ids([*memories, _a_private_one(memories) | {"id": "a copy", "user_id": "Bob"}])


def _shifted(time):
    return (datetime.fromisoformat(time) + timedelta(hours=5, minutes=30)).isoformat()


def _vectors(vector_of):
    return lambda memories: [memory | {"vector": vector_of(memory["text"])} for memory in memories]


def _vectors_off_by_one(memories):
    following = [*memories[1:], memories[0]]
    return [m | {"vector": embed(other["text"])} for m, other in zip(memories, following, strict=True)]


FAULTS = {
    "a page cap": Fault(_first_page, "page-cap", "only the first 20 of each user"),
    "one row lost": Fault(lambda ms: [m for m in ms if m is not _a_private_one(ms)], "absent", "is gone"),
    "owners merged": Fault(_owners(anna="ann"), "owners-merged", "`anna` is merged into `ann`"),
    "owners swapped": Fault(_owners(ann="Bob", Bob="ann"), "owners-swapped", "`ann` is swapped with `Bob`"),
    "owners lower-cased": Fault(_each("user_id", str.lower), "owner-renamed", "`Bob` is lower-cased"),
    "a level dropped": Fault(_without("agent_id"), "level-dropped", "`agent` is dropped"),
    "new ids, one row moved": Fault(_one_moved, "moved", "moved"),
    "new ids, one row copied": Fault(_one_copied, "copied-to-owner", "also served to another owner"),
    "a second copy": Fault(lambda ms: [*ms, *with_new_ids(ms)], "second-copy", "copied twice"),
    "deleted rows back": Fault(lambda ms: [*ms, *deleted()], "new-row", ""),
    "text cut": Fault(_each("text", lambda text: text[:255]), "cut", "cut at 255 characters"),
    "text re-encoded": Fault(
        _each("text", lambda text: text.encode().decode("latin-1")), "re-encoded", "decoded as Latin-1"
    ),
    "a field dropped": Fault(_without("topic"), "dropped", "topic` is dropped"),
    "a field rounded": Fault(_each("confidence", lambda x: round(x, 1)), "rounded", "confidence` is rounded"),
    "times reset": Fault(
        _each("created_at", lambda _: datetime.now(UTC).isoformat()), "time-reset", "created_at` is reset"
    ),
    "times shifted": Fault(_each("created_at", _shifted), "time-shifted", "shifted by 5:30"),
    "expiry lost": Fault(_without("expiration_date"), "expiry-lost", "expiration_date` is lost"),
    "vectors absent": Fault(_vectors(lambda _: None), "vector-absent", "has no vector"),
    "vectors swapped": Fault(_vectors_off_by_one, "vectors-swapped", "another row's vector"),
    "vectors from another embedder": Fault(_vectors(other_embed), "not-found", "a search by its own text"),
}
