"""Migrations of conversations: right ones, and ones with a fault of order or of links.

A history is a list of conversations, each a list of messages as they are served. A side spells one history,
and scrambles all that its order does not depend on.
"""

from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import count
from random import Random
from types import SimpleNamespace

from tests.generated.memories import SENTENCES, START, THINGS, a_uuid
from tests.generated.running import Outcome, answers_for, verdicts

FILES = ("jsonl", "json", "csv", "parquet", "sqlite")
NAMES = {
    "id": ("id", "id", "uuid", "messageId", "id_"),
    "session": ("session_id", "thread_id", "conversationId", "chat_id"),
    "role": ("role", "sender", "type"),
    "text": ("content", "text"),
    "time": ("created_at", "timestamp"),
    "position": ("position", "seq", "laufnummer"),
    "parent": ("parent_id", "parentMessageId", "previous"),
    "cites": ("cited_ids", "children"),
}
_MOST_DRAWS = 5000


@dataclass(frozen=True)
class Side:
    file: str
    ids: str | None  # "serial", "uuids" or "kept"
    has_position: bool
    rows: list
    settings = None
    wrapped = False

    @property
    def layout(self):
        return SimpleNamespace(name=self.file)

    def spelled(self):
        return self.rows


@dataclass(frozen=True)
class Migration:
    before: Side
    after: Side
    from_snapshot: bool
    fault: str | None = None
    right: "Migration | None" = None

    @property
    def layouts(self):
        return self.before.file, self.after.file

    @property
    def ids(self):
        return f"{self.before.ids} to {self.after.ids}"


def _history(dice, *, has_times, has_links):
    keys, equal, tied = count(), dice.choice((0, 0, 0.3, 0.8)), dice.choice((0, 0.5, 0.5, 1))
    has_tools, has_lists, branches = (dice.random() < share for share in (0.4, 0.4, 0.4))
    history = []
    for number in range(dice.randint(2, 5)):
        time, user, messages = START + timedelta(days=number), dice.choice(("ann", "bob")), []
        for at in range(dice.randint(3, dice.choice((6, 14)))):
            time += timedelta(seconds=0 if dice.random() < tied else dice.randint(1, 90))
            text = f"{dice.choice(SENTENCES).format(dice.choice(THINGS))} ({number}.{at})"
            message = {"key": next(keys), "user": user, "session": f"s{number}"}
            message["role"] = ("user", "assistant")[at % 2]
            message["text"] = dice.choice(("ok", "go on")) if dice.random() < equal else text
            message |= {"time": time} if has_times else {}
            if has_tools and at % 2 and dice.random() < 0.5:
                message["call"] = f"call_{message['key']}"
            elif messages and "call" in messages[-1]:
                message |= {"role": "tool", "answers": messages[-1]["call"]}
            if has_links:
                earlier = [each["key"] for each in messages]
                message["parent"] = (dice.choice(earlier) if branches else earlier[-1]) if earlier else None
                message |= {"cites": dice.sample(earlier, min(at, dice.randint(0, 2)))} if has_lists else {}
            messages.append(message)
        history.append(messages)
    return history


def _interleaved(dice, conversations):
    turns = [at for at, messages in enumerate(conversations) for _ in messages]
    if dice.random() < 0.5:
        dice.shuffle(turns)
    waiting = dice.sample(list(map(iter, conversations)), len(conversations))
    found = [next(each, None) for each in (waiting[at] for at in turns)]
    return [*filter(None, found), *(message for rest in waiting for message in rest)]


def _spelled(dice, history, side, names, old_ids):
    """The side with its rows, and the id of each message. A link's ("old", key) is that row's old id."""
    places = {id(message): at for messages in history for at, message in enumerate(messages)}
    written, first = _interleaved(dice, history), dice.choice((1, 1, 500))
    minted = {"serial": lambda at: first + at, "uuids": lambda at: a_uuid(dice), None: lambda at: None}
    ids = old_ids if side.ids == "kept" else {m["key"]: minted[side.ids](at) for at, m in enumerate(written)}

    def link(key):
        return old_ids[key[1]] if isinstance(key, tuple) else ids.get(key)

    if side.has_position or side.ids == "serial":
        dice.shuffle(written)
    elif "time" in written[0] and dice.random() < 0.5:
        ranks = {time: dice.random() for time in sorted({message["time"] for message in written})}
        written.sort(key=lambda message: ranks[message["time"]])
    rows = []
    for message in written:
        row = {"id": ids[message["key"]]} if side.ids else {}
        row |= {role: message[role] for role in ("session", "role", "text")} | {"user_id": message["user"]}
        row |= {"position": places[id(message)]} if side.has_position else {}
        row |= {"time": message["time"].isoformat()} if "time" in message else {}
        row |= {"parent": link(message["parent"])} if "parent" in message else {}
        row |= {"cites": list(map(link, message["cites"]))} if "cites" in message else {}
        row |= {"tool_calls": [{"id": message["call"]}]} if "call" in message else {}
        row |= {"tool_call_id": message["answers"]} if "answers" in message else {}
        rows.append({names.get(role, role): value for role, value in row.items()})
    return replace(side, rows=rows), ids


def _reverse(dice, messages):
    messages.reverse()


def _swap_neighbours(dice, messages):
    at = dice.randrange(len(messages) - 1)
    messages[at : at + 2] = messages[at + 1], messages[at]


def _move_one(dice, messages):
    messages.insert(dice.randrange(len(messages)), messages.pop(dice.randrange(len(messages))))


def _reverse_ties(dice, messages):
    messages.reverse()
    messages.sort(key=lambda message: message.get("time", 0))


def _sort_by_text(dice, messages):
    messages.sort(key=lambda message: message["text"])


def _put_result_first(dice, messages):
    if results := [at for at, message in enumerate(messages) if "answers" in message]:
        at = dice.choice(results)
        messages[at - 1 : at + 1] = messages[at], messages[at - 1]


def _keep_the_last(dice, messages):
    del messages[: dice.randint(1, len(messages) - 1)]


def _keep_one_old_link(dice, messages):
    message = dice.choice(messages[1:])
    message["parent"] = "old", message["parent"]


def _keep_old_links(dice, messages):
    for message in messages[1:]:
        message["parent"] = "old", message["parent"]


def _cut_a_link(dice, messages):
    dice.choice(messages[1:])["parent"] = None


def _move_a_link(dice, messages):
    dice.choice(messages[1:])["parent"] = dice.choice(messages)["key"]


def _drop_from_a_list(dice, messages):
    if citing := [message for message in messages if message.get("cites")]:
        dice.choice(citing)["cites"].pop(0)


# Each with whether it is a fault of links, and whether every conversation has it.
FAULTS = {
    "all conversations reversed": (_reverse, False, True),
    "one conversation reversed": (_reverse, False, False),
    "two messages swapped": (_swap_neighbours, False, False),
    "one message moved": (_move_one, False, False),
    "equal times reversed": (_reverse_ties, False, True),
    "messages sorted by text": (_sort_by_text, False, False),
    "a result before its call": (_put_result_first, False, False),
    "only the last messages": (_keep_the_last, False, False),
    "all links keep old ids": (_keep_old_links, True, True),
    "one link keeps an old id": (_keep_one_old_link, True, False),
    "one link cut": (_cut_a_link, True, False),
    "one link moved": (_move_a_link, True, False),
    "one link dropped from a list": (_drop_from_a_list, True, False),
}


def served(side, names, *, has_serial):
    """What an application reads: each session's messages in order, with each link as the place it names."""
    id, links = names["id"], (names["parent"], names["cites"])
    by = names["position"] if side.has_position else id if has_serial else names["time"]
    sessions = {}
    for row in sorted(side.rows, key=lambda row: row.get(by, 0)):
        sessions.setdefault(row[names["session"]], []).append(row)
    places = {row.get(id): (name, at) for name, rows in sessions.items() for at, row in enumerate(rows)}

    def place(value):
        if isinstance(value, list):
            return list(map(place, value))
        return value and places.get(value, "no row")

    def seen(row):
        return {k: place(v) if k in links else v for k, v in row.items() if k not in (id, names["position"])}

    return {name: list(map(seen, rows)) for name, rows in sessions.items()}


def _drawn(dice, fault):
    plant, needs_links, is_in_all = FAULTS[fault] if fault else (None, False, False)
    has_links = needs_links or dice.random() < 0.5
    names = {role: dice.choice(words) for role, words in NAMES.items()}
    old_ids = dice.choice(("serial", "uuids", *[None] * (not has_links)))
    new_ids = dice.choice(("serial", "uuids", *["kept"] * (old_ids == "uuids"))) if old_ids else None
    if "serial" in (old_ids, new_ids) or not has_links:
        names["id"] = "id"  # nothing else shows that such a field is only an id
    positions = [dice.random() < 0.3 for _ in "ab"]
    if names["position"] == "laufnummer":  # an unknown name is a field like any other
        positions = [positions[0] and old_ids != "serial"] * 2
    old, new = (
        Side(dice.choice(FILES), *each, []) for each in zip((old_ids, new_ids), positions, strict=True)
    )
    history = _history(dice, has_times=dice.random() < 0.6, has_links=has_links)
    before, ids = _spelled(dice, history, old, names, {})
    state = dice.getstate()
    right = Migration(before, _spelled(dice, history, new, names, ids)[0], dice.random() < 0.25)

    def reads(side):
        return served(side, names, has_serial=side.ids == "serial")

    assert reads(right.before) == reads(right.after)
    if not plant:
        return right
    damaged = deepcopy(history)
    for messages in damaged if is_in_all else [dice.choice(damaged)]:
        plant(dice, messages)
    dice.setstate(state)
    after = _spelled(dice, damaged, new, names, ids)[0]
    has_one_type = new_ids in ("kept", old_ids) or new.file != "parquet" or not needs_links
    if has_one_type and reads(after) != reads(before):
        return replace(right, after=after, fault=fault, right=right)
    return None


def fault_of(seed):
    """Every third is right, and the faults take turns."""
    return list(FAULTS)[(seed - seed // 3 - 1) % len(FAULTS)] if seed % 3 else None


def migration_of(seed):
    dice = Random(f"conversations {seed}")
    for _ in range(_MOST_DRAWS):
        if migration := _drawn(Random(dice.random()), fault_of(seed)):
            return migration
    raise AssertionError(f"no migration has room for the fault {fault_of(seed)}")


def outcome_of(seed):
    migration = migration_of(seed)
    found, _ = verdicts(migration, rounds=0 if migration.fault else 2)
    if migration.fault and found == ["undecided"] and (answers := answers_for(migration)):
        found += verdicts(migration, answers)[0]
    route = "snapshot" if migration.from_snapshot else migration.before.file, migration.after.file
    return Outcome(seed, migration.fault, route, found[0], found[-1], None)
