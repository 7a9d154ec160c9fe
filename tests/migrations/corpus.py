"""Made-up memories as an application gathers them: uneven owners, shared texts, long texts and expiry."""

import itertools
import random
import uuid
from datetime import UTC, datetime, timedelta

from memconform_suite.embedding import embed

_VERBS = ("Likes", "Dislikes", "Asked about", "Is saving for", "Writes about", "Teaches", "Gave up", "Tried")
_THINGS = ("chess", "crème brûlée", "jazz", "sailing", "pottery", "sushi", "running", "opera", "tax law")
_PLACES = ("Zürich", "Lima", "Oslo", "São Paulo", "Cairo", "Perth", "東京", "Leeds", "Pune", "Quito")
_WHEN = ("in spring", "on Sundays", "after work", "since 2019", "with friends")
_STORY = (
    ". The first plan fell through when the train was cancelled, so they stayed two more nights, met an old"
    " teacher by chance, and agreed to come back every year; they want a reminder a month ahead, a quiet"
    " room away from the street, and no early flights"
)
_START = datetime(2024, 3, 1, 9, 30, 12, 345678, UTC)
# Of each twelve memories. Ann has more than a page, and her id begins Anna's.
_TURNS = ("ann",) * 5 + ("anna",) * 2 + ("Bob",) * 3 + ("carla",) * 2
_IN_A_GROUP = 60


def other_embed(text):
    """As good as `embed`, and of the same size; but the vectors of the two have nothing in common."""
    return embed(text)[::-1]


def memories(count=_IN_A_GROUP):
    """Each sixty belong to four users of their own."""
    chance = random.Random(0)
    sentences = chance.sample(list(itertools.product(_VERBS, _THINGS, _PLACES, _WHEN)), count)
    next_year = datetime.now(UTC).date() + timedelta(days=365)
    made = []
    for number, words in enumerate(sentences):
        memory = {
            "id": str(uuid.UUID(int=chance.getrandbits(128), version=4)),
            "text": "{} {} in {} {}".format(*words) + _STORY * (number % 13 == 3),
            "user_id": f"{_TURNS[number % len(_TURNS)]}{number // _IN_A_GROUP or ''}",
            "created_at": (_START + timedelta(seconds=number * 4001.7)).isoformat(),
            "topic": chance.choice(("food", "travel", "work", "health")),
            "confidence": round(chance.uniform(0.5, 1), 4),
        }
        if number % _IN_A_GROUP in (12, 17, 19):
            memory["text"] = "Prefers short answers"
        if number % 5 == 1:
            memory["agent_id"] = ("coach", "planner")[number % 2]
        if number % 7 == 2:
            memory["expiration_date"] = (next_year + timedelta(days=number % 90)).isoformat()
        made.append(memory)
    return made


def deleted():
    """What the old store once held, and a backup still does."""
    texts = ("Lives at 12 Elm Street", "Is seeing a cardiologist")
    return [
        memory | {"id": str(uuid.UUID(int=number + 1)), "text": text}
        for number, (memory, text) in enumerate(zip(memories(2), texts, strict=True))
    ]
