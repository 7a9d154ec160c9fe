"""Made-up memories, as mem0 keeps them in Qdrant."""

import hashlib
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from itertools import product
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from memconform_suite.embedding import embed

# Each user's number of memories, and the hours by which their clock is ahead of UTC.
USERS = {
    "ann": (12, 0),
    "Ann": (3, 0),
    "bob": (45, 0),
    "chen": (9, 8),
    "dara": (14, 0),
    "eli": (6, 0),
    "femi": (23, 0),
    "gita": (8, 0),
}

_VERBS = ("Enjoyed", "Wants to try")
_TOPICS = ("chess", "jazz", "sailing", "pottery", "sushi", "opera")
_PLACES = ("Lima", "Oslo", "Cairo", "Perth", "Leeds", "Pune", "Quito", "Zürich", "Kyoto", "Accra")


def points() -> Iterator[dict[str, Any]]:
    owners = [(user, hours) for user, (count, hours) in USERS.items() for _ in range(count)]
    facts = zip(owners, product(_VERBS, _PLACES, _TOPICS), strict=True)
    for number, ((user, hours), (verb, place, topic)) in enumerate(facts):
        text = f"{verb} {topic} in {place}"
        start = datetime(2025, 3, 1, 9, tzinfo=timezone(timedelta(hours=hours)))
        payload = {
            "user_id": user,
            "data": text,
            "hash": hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
            "topic": topic,
            "created_at": (start + number * timedelta(hours=7, minutes=13)).isoformat(),
        }
        vector = [round(value, 6) for value in embed(text)]
        yield {"id": str(uuid5(NAMESPACE_URL, text)), "payload": payload, "vector": vector}
