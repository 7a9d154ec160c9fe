"""What a store holds, whatever its layout. A memory is a dict by role, and each side names the roles."""

import uuid
from datetime import UTC, datetime, timedelta
from random import Random

START = datetime(2026, 1, 5, 10, 7, 3, tzinfo=UTC)
DIMENSIONS = 8

SENTENCES = (
    "Likes {} more than anything else",
    "Is allergic to {}",
    "Is not allergic to {}",
    'Said: "never mention {}, please"',
    "Asked about {} twice;\nwants a reminder",
    "Bought {} for Zoë's birthday 🎁",
    "Keeps a list of {} in C:\\notes ",
    "Möchte über {} nachdenken, spätestens im März",
    "Préfère {} au café, surtout l'été",
    "Mañana quiere hablar de {}",
    "Любит {} и долгие прогулки",
    "毎朝{}について考えている",
    "用户喜欢{}，不喜欢下雨",
    "يحب {} في الصباح",
)
THINGS = ("green tea", "nuts", "chess", "kayaks", "Lisbon", "jazz", "bees", "Käse", "寿司", "Python 3.12")
# Short texts that recur, or that look like something else.
ODD_TEXTS = ("continue", "ok", "12", "2026-01-05", "true", '{"a": 1}', "ann")
AGENTS = ("coach", "shop", "travel-bot")

# One value of each role, from the dice and a maker of times.
FIELDS = {
    "topic": lambda dice, time: dice.choice(("food", "Travel", "health", "work", "música")),
    "note": lambda dice, time: f"From chat {dice.randrange(10**6)} about {dice.choice(THINGS)}",
    "release": lambda dice, time: dice.choice(("1.10", "1.1", "2.0", "007", "3.20")),
    "count": lambda dice, time: dice.randrange(12),
    "serial": lambda dice, time: dice.randrange(2**60, 2**62),
    "weight": lambda dice, time: round(dice.random(), dice.choice((2, 3, 6))),
    "amount": lambda dice, time: dice.randrange(10**8) / 100,
    "seen": lambda dice, time: time(),
    "due": lambda dice, time: time(),
    "pinned": lambda dice, time: dice.random() < 0.3,
    "checked": lambda dice, time: dice.random() < 0.6,
    "source": lambda dice, time: "chat",
    "tags": lambda dice, time: dice.sample(("home", "urgent", "family", "été", "a, b"), dice.randint(0, 3)),
}
# All that a record has room for.
RECORD_FIELDS = {
    "layer": lambda dice, time: dice.choice(("semantic", "semantic", "episodic", "procedural")),
    "salience": lambda dice, time: dice.randrange(1, 100) / 100,
    "origin": lambda dice, time: dice.choice(("import", "Dialogue", "tool")),
}


def a_uuid(dice):
    return str(uuid.UUID(int=dice.getrandbits(128), version=4))


def users(dice, kind):
    count = dice.choice((1, 2, 2, 3, 3, 3, 4, 5, 8))
    pool = {
        "names": ["ann", "bob", "carla", "dev", "zoë", "李明", "olu", "Mary Jo"],
        "lookalikes": ["ann", "anna", "Ann", "ann_", "an%", "bob", "bob2", "*"][: count + 1],
        "numbered": [f"user_{number}" for number in range(5, 14)],
        "emails": [f"{name}@example.org" for name in ("a.b", "kim", "lee", "jo", "al", "vi", "mo", "bo")],
        "uuids": [a_uuid(dice) for _ in range(8)],
        "digits": [str(number) for number in range(97, 106)],
        "integers": list(range(97, 106)),
    }[kind]
    return dice.sample(pool, count)


def an_id(dice, kind, number):
    return {"uuids": a_uuid(dice), "labels": f"m{number}", "integers": number, "digits": str(number)}[kind]


def vector_of(text):
    """Equal texts have equal vectors. Lengths differ, so that the metric matters."""
    dice = Random(text)
    length = dice.uniform(0.5, 3)
    return [round(dice.gauss(0, length), 4) for _ in range(DIMENSIONS)]


def _texts(dice, count):
    texts = [
        SENTENCES[n // len(THINGS)].format(THINGS[n % len(THINGS)]) for n in dice.sample(range(140), count)
    ]
    equal = dice.choice((0, 0, 0, 0, 0.1, 0.2, 0.6))
    recurring = [texts[0], *dice.sample(ODD_TEXTS, 2)]
    return [dice.choice(recurring) if dice.random() < equal else text for text in texts]


def memories(dice, *, ids, owners, agents, fields, times):
    """`agents` is the share of memories that have one; `times` lists the roles among created and updated."""
    count = dice.randint(4, dice.choice((12, 40)))
    step = dice.choice((10**6, 10**3, 1))  # in microseconds

    def time():
        return START + timedelta(microseconds=dice.randrange(200 * 86_400 * 10**6 // step) * step)

    rows = []
    for number, text in enumerate(_texts(dice, count), 1):
        row = {"id": an_id(dice, ids, number), "text": text, "user": dice.choice(owners)}
        if dice.random() < agents:
            row["agent"] = dice.choice(AGENTS)
        if "created" in times:
            row["created"] = time()
        if "updated" in times:
            row["updated"] = row["created"] + timedelta(hours=dice.choice((0, dice.randint(1, 900))))
        rows.append(row)
    for role in fields:
        value = (FIELDS | RECORD_FIELDS)[role]
        spread = "all" if role in RECORD_FIELDS else dice.choice(("all", "all", "all", "nulls", "rare"))
        for row in dice.sample(rows, dice.randint(1, 2)) if spread == "rare" else rows:
            row[role] = None if spread == "nulls" and dice.random() < 0.3 else value(dice, time)
    return rows
