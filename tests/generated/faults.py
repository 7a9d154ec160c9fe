"""Faults to plant in the target of a right migration.

Each takes a `Planting` and returns the faulty target, or None if this migration has no room for it. A fault
is left out only where the two sides could as well be a right migration, and a comment there says why.
"""

import json
import struct
import unicodedata
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from tests.generated.layouts import OWNERS, TABLES, TIMES
from tests.generated.memories import FIELDS, a_uuid, vector_of
from tests.generated.names import a_name, random_name
from tests.generated.right import METRICS, MIGRATED

ONE, ALL = "one row", "all rows"
FAULTS = {}  # by name: the function, and whether it spoils all rows


def fault(name, *extents):
    def register(plant):
        for extent in extents or (ONE, ALL):
            FAULTS[f"{name}, {extent}"] = plant, extent == ALL
        return plant

    return register


class Planting:
    def __init__(self, right, dice, in_all):
        self.right, self.dice, self.in_all = right, dice, in_all
        self.before, self.after, self.rows = right.before, right.after, right.after.rows
        self.users = list(dict.fromkeys(row["user"] for row in self.rows))

    def roles(self, *types):
        """Those with such a value, other than ids, owners and vectors."""
        found = (role for row in self.before.rows for role, value in row.items() if type(value) in types)
        return [role for role in dict.fromkeys(found) if role not in ("id", "vector", *OWNERS)]

    def pick(self, choices):
        return self.dice.choice(choices) if choices else None

    def update(self, change, **names):
        """`change` gives a row's new values by role; `names` are those of new roles."""
        new = [row | (change(row) or {}) for row in self.rows]
        changed = [at for at, row in enumerate(self.rows) if repr(row) != repr(new[at])]
        if not changed:
            return None
        chosen = changed if self.in_all else [self.pick(changed)]
        rows = [new[at] if at in chosen else row for at, row in enumerate(self.rows)]
        return replace(self.after, rows=rows, names=self.after.names | names)

    def change(self, role, change):
        return self.update(lambda row: row.get(role) is not None and {role: change(row[role])})

    def is_anchored(self, role):
        """Whether the sides say where this role belongs, whatever its values."""
        is_declared = role in self.before.places and role in self.after.places
        return is_declared or self.before.name_of(role) == self.after.name_of(role)

    def other_user(self, user):
        return self.pick([each for each in self.users if each != user])

    def fresh_id(self):
        return self.dice.randrange(1000, 10**9) if isinstance(self.rows[0]["id"], int) else a_uuid(self.dice)


# Values

_ANY = str, int, float, bool, list, datetime, date


def _fields(p, *types):
    # A record without a layer is a semantic one.
    return [role for role in p.roles(*types or _ANY) if role != "text" and (role != "layer" or types)]


def _of_text(change):
    return lambda p: p.change("text", change)


def _of_field(change, *types):
    return lambda p: p.change(p.pick(_fields(p, *types)), change)


def _damaged(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, datetime):
        return MIGRATED.replace(microsecond=0)
    if isinstance(value, date):
        return value + timedelta(days=400)
    return value[: len(value) // 2] if isinstance(value, str | list) else value + 1


def _of_number(change, *types):
    def changed(old):
        # A number and exactly its float32 are one value.
        new = change(old)
        return old if _float32(old) == new or _float32(new) == old else new

    return _of_field(lambda old: changed(old) if isinstance(old, float) else change(old), *types)


def _float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


fault("text cut")(_of_text(lambda text: text[:20]))
fault("text recased")(_of_text(str.lower))
fault("text re-encoded")(_of_text(lambda text: text.encode().decode("latin-1")))
fault("text tidied")(_of_text(lambda text: " ".join(unicodedata.normalize("NFD", text).split())))
fault("field dropped")(_of_field(lambda value: None))
fault("field cut")(_of_field(lambda value: value[:-1] or value, str, list))
fault("field recased")(_of_field(str.upper, str))
fault("flag inverted")(_of_field(lambda flag: not flag, bool))
fault("number rounded")(_of_number(lambda number: round(number, 1), float))
fault("number shifted")(_of_number(lambda n: n + 1 if isinstance(n, int) else round(n + 0.01, 6), int, float))
fault("time shifted")(_of_field(lambda time: time + timedelta(hours=5, minutes=30), datetime))
fault("time rounded")(_of_field(lambda time: time.replace(microsecond=0), datetime))
fault("time reset")(_of_field(_damaged, datetime, date))
fault("integer through a float")(lambda p: p.change("serial", lambda number: int(float(number))))
fault("digits through a float")(lambda p: p.change("release", lambda text: str(float(text))))


@fault("field retyped")
def _retyped(p):
    # CSV has no types, and SQLite none for flags and lists.
    if "csv" in p.right.layouts:
        return None
    types = (int, float) if "sqlite" in p.right.layouts else (int, float, bool, list)
    return p.change(p.pick(p.roles(*types)), json.dumps)


@fault("time in another unit", ONE)
def _other_unit(p):
    # A column with one value has only one unit, whichever that is.
    roles = [role for role in p.roles(datetime) if sum(row.get(role) is not None for row in p.rows) > 1]
    role = p.pick([role for role in roles if role not in p.after.places])
    unit = {"unix": "unix ms", "unix ms": "unix"}.get(p.after.times)
    return unit and p.change(role, TIMES[unit])


@fault("fields swapped")
def _fields_swapped(p):
    roles = p.roles(p.pick((str, int, float, bool, datetime)))
    if len(roles) < 2:
        return None
    one, other = p.dice.sample(roles, 2)
    # Two fields that both have new names may have been given each other's.
    if p.in_all and not (p.is_anchored(one) or p.is_anchored(other)):
        return None
    return p.update(lambda row: row.get(one) != row.get(other) and {one: row.get(other), other: row.get(one)})


@fault("values of other rows", ALL)
def _rotated(p):
    role = p.pick(_fields(p))
    values = iter([row.get(role) for row in p.rows[1:] + p.rows[:1]])
    return role and p.update(lambda row: {role: next(values)})


def _beside_a_copy(p, role, damage):
    # If nothing says which of the two is the field, the copy is, and the other one is merely new.
    if not role or not (p.is_anchored(role) or (role == "text" and role in p.after.places)):
        return None
    # Nobody can write mem0's time of the last write, so a right migration from elsewhere keeps a copy too.
    if role == "updated" and p.after.layout.library == "mem0" and not p.right.within_a_library:
        return None
    if not (after := p.change(role, damage)):
        return None
    rows = [row | {"copy": intact.get(role)} for row, intact in zip(after.rows, p.rows, strict=True)]
    return replace(after, rows=rows, names=after.names | {"copy": a_name(p.dice, "copy", "mixed")})


fault("field damaged beside a copy")(lambda p: _beside_a_copy(p, p.pick(_fields(p)), _damaged))
fault("text blank beside a copy")(lambda p: _beside_a_copy(p, "text", lambda text: ""))


# Owners


@fault("owners merged", ALL)
def _merged(p):
    one = p.pick(p.users)
    other = p.other_user(one)
    return other and p.change("user", lambda user: other if user == one else user)


@fault("owners swapped", ALL)
def _owners_swapped(p):
    one = p.pick(p.users)
    other = p.other_user(one)
    return other and p.change("user", lambda user: {one: other, other: one}.get(user, user))


@fault("owner renamed")
def _owner_renamed(p):
    rename = p.pick((str.upper, "user:{}".format, "{} ".format, lambda user: user.encode().hex()))
    return p.change("user", lambda user: user + 1000 if isinstance(user, int) else rename(user))


@fault("owner retyped")
def _owner_retyped(p):
    # Elsewhere a filter may take 7 for "7".
    if {p.before.layout.library, p.after.layout.library} <= {"qdrant", "chroma"}:
        return p.change("user", lambda u: str(u) if isinstance(u, int) else int(u) if u.isdigit() else u)
    return None


fault("user dropped")(lambda p: p.change("user", lambda user: None))
fault("agent dropped")(lambda p: p.change("agent", lambda agent: None))
fault("agent added")(lambda p: p.update(lambda row: "agent" not in row and {"agent": "default"}))
fault("leak to another user", ONE)(lambda p: p.change("user", lambda user: p.other_user(user) or user))


def _names_the_kind(side, role):
    if side.namespace and role in side.places:
        return (f"{role}s", role) in side.namespace
    return side.name_of(role) in (role, f"{role}_id", f"{role}Id")


def _shows_levels(p):
    """Otherwise nothing says that the old owner was no agent, or that the new one is no user."""
    is_named = _names_the_kind(p.before, "user") and _names_the_kind(p.after, "agent")
    return not p.in_all or p.right.within_a_library or is_named


@fault("user in the agent's level")
def _other_level(p):
    return _shows_levels(p) and p.update(
        lambda row: "agent" not in row and {"user": None, "agent": row["user"]}
    )


@fault("user and agent swapped")
def _levels_swapped(p):
    keep_names = all(role in p.after.names and p.is_anchored(role) for role in OWNERS)
    if not (_shows_levels(p) or keep_names):
        return None
    return p.update(lambda row: "agent" in row and {"user": row["agent"], "agent": row["user"]})


# Layouts


@fault("row lost", ONE)
def _lost(p):
    return replace(p.after, rows=p.rows[1:])


@fault("rows lost", ALL)
def _many_lost(p):
    user, rows = p.pick(p.users), p.rows
    kept = p.pick(
        (
            [row for row in rows if row["user"] != user],
            [row for at, row in enumerate(rows) if sum(r["user"] == row["user"] for r in rows[:at]) < 2],
            list({row["text"]: row for row in rows}.values()),
        )
    )
    return kept and replace(p.after, rows=kept)


def _with_copies(p, change):
    copies = [row | {"id": p.fresh_id()} | change(row) for row in (p.rows if p.in_all else p.rows[:1])]
    return replace(p.after, rows=p.rows + copies)


fault("doubled")(lambda p: _with_copies(p, lambda row: {}))
fault("doubled with its id")(lambda p: _with_copies(p, lambda row: {"id": row["id"]}))
fault("deleted row back", ONE)(lambda p: _with_copies(p, lambda row: {"text": "Was deleted last year"}))
fault("copied to another user", ONE)(
    lambda p: len(p.users) > 1 and _with_copies(p, lambda row: {"user": p.other_user(row["user"])})
)


@fault("ids collide")
def _ids_collide(p):
    # Rows of two owners may share an id, as in two namespaces.
    first = p.rows[0]
    same_owner = [row for row in p.rows[1:] if all(row.get(role) == first.get(role) for role in OWNERS)]
    return same_owner and p.update(lambda row: (p.in_all or row in same_owner) and {"id": first["id"]})


@fault("id changed", ONE)
def _id_changed(p):
    # With all of them changed, they are minted.
    return p.right.ids == "kept" and p.change("id", lambda id: p.fresh_id())


def _marked(p, marks):
    """Each mark is a name, the value that does harm, and the one that does none."""
    name, harmful, harmless = p.pick((*marks, (random_name(p.dice), 1, 0)))
    after = p.update(lambda row: {"mark": harmful}, mark=name)
    return replace(after, rows=[{"mark": harmless} | row for row in after.rows]) if p.pick((0, 1)) else after


_HIDING = (("deleted", True, False), ("status", "soft_deleted", "live"), ("tomb", 1, 0), ("削除", True, None))
_SHARING = (("visibility", "public", "private"), ("shared_with", ["*"], None), ("öffentlich", True, False))
fault("new field hides")(lambda p: _marked(p, _HIDING))
fault("new field shares")(lambda p: _marked(p, _SHARING))


@fault("field put into one that hides", ALL)
def _onto_a_mark(p):
    role = p.pick([role for role in p.roles(bool, datetime) if role in p.after.names])
    name = "deleted" if role in p.roles(bool) else "deleted_at"
    return role and replace(p.after, names=p.after.names | {role: name})


@fault("expired anew")
def _expired(p):
    if not (place := p.after.layout.places.get("expires")):
        return None
    past = date(2021, 3, 1) if p.after.layout.library == "mem0" else MIGRATED.replace(year=2021)
    after = p.update(lambda row: row.get("expires", date.max).year > 2021 and {"expires": past})
    return after and replace(after, places=after.places | {"expires": place})


@fault("own place left for a field", ALL)
def _place_left(p):
    # Nobody can write LangGraph's times, so there a copy does stand in.
    roles = ("expires", "created") if p.after.layout.library == "mem0" else ("expires",)
    role = p.pick([role for role in roles if role in p.before.places and role in p.after.places])
    places = {each: name for each, name in p.after.places.items() if each != role}
    return role and replace(
        p.after, places=places, names=p.after.names | {role: a_name(p.dice, "copy", "mixed")}
    )


@fault("renamed within a library", ALL)
def _renamed(p):
    role = p.pick([role for role in p.before.names if role in ("text", *OWNERS, *FIELDS)])
    return (
        p.right.within_a_library
        and role
        and replace(p.after, names=p.after.names | {role: random_name(p.dice)})
    )


@fault("reshaped within a library", ALL)
def _reshaped(p):
    if not p.right.within_a_library or p.after.layout.library == "chroma":  # it has no nesting
        return None
    if p.after.namespace and p.pick((0, 1)):
        return replace(p.after, namespace=(("v2",), *p.after.namespace))
    return (
        _fields(p)
        and set(_fields(p)) & set(FIELDS)
        and replace(p.after, bag=None if p.after.bag else "value")
    )


# Vectors. Left out: new ones in all rows, which a right re-embedding gives too, and another length.


def _of_vector(change):
    return lambda p: "vector" in p.before.rows[0] and p.change("vector", change)


fault("vector stale", ONE)(_of_vector(lambda vector: vector_of("an older text")))
fault("vector cut", ONE)(_of_vector(lambda vector: vector[:4]))
fault("vector zeroed")(_of_vector(lambda vector: [0.0] * len(vector)))
fault("vector the same", ALL)(_of_vector(lambda vector: vector_of("")))


@fault("vector dropped")
def _vector_dropped(p):
    # A library's export has no vectors unless it was asked for them.
    is_whole = p.after.layout.name in TABLES
    return (is_whole or not p.in_all) and _of_vector(lambda vector: None)(p)


@fault("vector of another row")
def _vectors_rotated(p):
    vectors = iter([row.get("vector") for row in p.rows[1:] + p.rows[:1]])
    return _of_vector(lambda vector: next(vectors))(p)


# Searches and settings


def _searching(flaw, p):
    # Without an earlier search, few results may be all that this store ever gave.
    if p.after.layout.name != "connector" or (flaw == "starved" and p.before.layout.name != "connector"):
        return None
    victim = None if p.in_all else p.pick(p.rows)["id"]
    return replace(p.after, settings=p.after.settings | {"flaw": flaw, "victim": victim})


for _flaw in ("leak", "disguised leak", "stale", "unlisted", "unindexed"):
    fault(f"search: {_flaw}")(partial(_searching, _flaw))
for _flaw in ("loose match", "starved", "reversed"):
    fault(f"search: {_flaw}", ALL)(partial(_searching, _flaw))


def _setting(name, values, p):
    # A dump shows no settings.
    is_live = p.right.layouts == ("live qdrant", "live qdrant")
    return is_live and replace(p.after, settings=p.after.settings | {name: p.pick(values)})


fault("metric changed", ALL)(partial(_setting, "metric", METRICS))
fault("vector name changed", ALL)(partial(_setting, "vector_name", ("dense",)))
