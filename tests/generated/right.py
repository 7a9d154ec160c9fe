"""Right migrations, as people write them: every value arrives, and everybody sees what they saw."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from tests.generated.layouts import DECLARED, LAYOUTS, NAMESPACES, OWNERS, TABLES, Side
from tests.generated.memories import FIELDS, a_uuid, an_id, memories, users, vector_of
from tests.generated.names import STYLES, a_name, random_name

MIGRATED = datetime(2026, 11, 3, 2, 0, 0, 481_516, UTC)
METRICS = ("Cosine", "Dot", "Euclid")
_WEIGHTS = dict.fromkeys(LAYOUTS, 4) | {"mem0": 10, "langgraph": 14, "connector": 8, "live qdrant": 1}
_WEIGHTS |= {"qdrant": 6, "chroma": 6, "mem0 payloads": 2, "mem0 points": 3, "records": 3}
_HARMLESS = {"migrated_at": MIGRATED, "schema_version": 2, "migrated_from": "v1", "lote": "2026-11"}
_FLAGS_AND_CONSTANTS = ("pinned", "checked", "source")


@dataclass(frozen=True)
class Migration:
    before: Side
    after: Side
    ids: str  # kept, minted or in a field
    from_snapshot: bool
    fault: str | None = None
    right: "Migration | None" = None  # the same without its fault

    @property
    def layouts(self):
        return self.before.layout.name, self.after.layout.name

    @property
    def needs_a_decision(self):
        """Whether it does what the design must ask about, however right it is."""
        before, after = self.before, self.after
        is_renamed = (before.name_of(role) != after.name_of(role) for role in _FLAGS_AND_CONSTANTS)
        has_new_vectors = "vector" in after.rows[0] and "vector" not in before.rows[0]
        return "harmless" in after.names or any(is_renamed) or has_new_vectors

    @property
    def within_a_library(self):
        return _is_one_library(self.before.layout, self.after.layout)


def _is_one_library(old, new):
    return old.library is not None and old.library == new.library


def _route(dice):
    old, new = (LAYOUTS[name] for name in dice.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=2))
    return old, old if dice.random() < (0.6 if old.name == "live qdrant" else 0.15) else new


def _kinds_of_id(old, new):
    """Those that both stores can hold."""
    names = {old.name, new.name}
    integers = ["integers"] if names <= {*TABLES, "qdrant", "live qdrant"} else []
    if names & {"qdrant", "live qdrant", "mem0 points"}:
        return ["uuids", *integers]
    return ["uuids", "labels", "digits", *integers]


def _memories(dice, old, new, id_kind):
    libraries = {old.library, new.library}
    kinds = ["names", "names", "lookalikes", "numbered", "uuids", "digits"]
    kinds += ["emails"] * ("langgraph" not in libraries)  # it refuses a dot in a namespace
    kinds += ["integers"] * (
        old.name in (*TABLES, "qdrant", "live qdrant", "chroma") and new.library != "mem0"
    )
    agents = dice.choice((0, 0, 0.1, 0.5, 1))
    if "records" in libraries:
        fields, times = ["layer", "salience", *["origin"] * dice.randint(0, 1)], ()
        if old is not new:  # under another model of visibility, owners of two shapes would see other rows
            agents = round(agents)
    else:
        fields = dice.sample(list(FIELDS), dice.randint(0, 6))
        usual = {"langgraph": (2,), "mem0": (1, 2)}.get(old.library, (0, 1, 1, 2))
        times = ("created", "updated")[: dice.choice(usual)]
    rows = memories(
        dice, ids=id_kind, owners=users(dice, dice.choice(kinds)), agents=agents, fields=fields, times=times
    )
    if "chroma" in libraries:  # it refuses an empty list
        rows = [{role: value for role, value in row.items() if value != []} for row in rows]
    # mem0's last day and LangGraph's instant are not one value.
    if dice.random() < 0.2 and "records" not in libraries and libraries != {"mem0", "langgraph"}:
        years = (2020, 2090, 2091) if libraries == {"mem0"} else (2090, 2091)
        for row in dice.sample(rows, len(rows) // 2):
            day = dice.choice(years), dice.randint(1, 12), dice.randint(1, 28)
            row["expires"] = date(*day) if "mem0" in libraries else datetime(*day, 9, 30, tzinfo=UTC)
    return rows


def _roles(rows):
    return list(dict.fromkeys(["id", "text", *OWNERS, *(role for row in rows for role in row)]))


def _side(dice, layout, rows, name_of, *, is_target):
    roles = [role for role in _roles(rows) if role not in ("vector", "stamp")]
    places = {role: name for role, name in layout.places.items() if role in roles}
    namespace, elsewhere = (), ()
    if layout.name == "langgraph":
        namespace = dice.choice(NAMESPACES)
        elsewhere = ["agent"] * all("agent" not in group for group in namespace)
        elsewhere += ["created", "updated"] * is_target  # `put` stamps its own
    elif layout.name == "connector" and dice.random() < 0.3:
        elsewhere = OWNERS
    places = {role: name for role, name in places.items() if role not in elsewhere}
    names = {role: name_of(role) for role in roles if role not in places}
    can_nest = layout.name in (*TABLES, "qdrant", "live qdrant", "langgraph", "connector")
    bag = dice.choice(("metadata", "meta", "extra")) if can_nest and dice.random() < 0.25 else None
    return Side(layout, rows, places, names, bag=bag, namespace=namespace, wrapped=dice.random() < 0.5)


def _times(dice, side, old=None):
    """A target spells times as its source does, unless it has a way of its own."""
    name = side.layout.name
    if name == "parquet":
        return "native"
    times = [value for row in side.rows for value in row.values() if isinstance(value, datetime)]
    numbers = ["unix", *["unix ms"] * all(time.microsecond % 1000 == 0 for time in times)]
    if old is None:
        return dice.choice(
            ["iso", "zulu", "pacific", *numbers * (side.layout.library not in ("mem0", "langgraph"))]
        )
    if name == "chroma" and not old.startswith("unix") and dice.random() < 0.5:  # it compares only numbers
        return dice.choice(numbers)
    return "iso" if old == "native" else old


def _settings(dice, side, other):
    if side.layout.name == "live qdrant":
        # A dump shows no metric, and only under cosine is a row surely nearest to itself.
        return {"metric": dice.choice(METRICS) if other is side.layout else "Cosine", "vector_name": None}
    if side.layout.name != "connector":
        return {}
    models = ["tags"]
    if "user" in side.places and len({"agent" in row for row in side.rows}) == 1:
        models += ["ancestors", "exact"]  # with owners of one shape, all models agree
    kinds = {"kinds": list(OWNERS)} if "user" in side.places else {}
    return {"traits": {"visibility": dice.choice(models)} | kinds, "brief_hits": dice.random() < 0.3}


def _moved(dice, rows, ids, id_kind, new):
    """The rows of the target, in another order."""
    rows = [dict(row) for row in dice.sample(rows, len(rows))]
    # New serial numbers over old ones are left out: rows that exchanged their ids would look the same.
    counts = new.name in (*TABLES, "qdrant") and id_kind not in ("integers", "digits") and dice.random() < 0.4
    for number, row in enumerate(rows, 1):
        if ids == "in a field":
            row["old id"] = row["id"]
        if ids != "kept":
            row["id"] = an_id(dice, "integers", number) if counts else a_uuid(dice)
    return rows


def _target(dice, before, new, rows):
    keeps, style = dice.choice((1, 1, 0.7, 0)), dice.choice(STYLES)

    def name_of(role):
        old = before.name_of(role)
        # Few call a column after the old store's own place for the text.
        is_kept = dice.random() < keeps * (0.25 if old in ("memory", "document") else 1)
        return old if old and is_kept else a_name(dice, role, style)

    after = _side(dice, new, rows, name_of, is_target=True)
    if new.library in ("mem0", "langgraph"):
        for number, row in enumerate(rows):
            row["stamp"] = MIGRATED + timedelta(milliseconds=37 * number)
    return replace(
        after, times=_times(dice, after, before.times), settings=_settings(dice, after, before.layout)
    )


def _with_id_named(dice, side):
    if side.layout.name not in TABLES or dice.random() < 0.8:
        return side
    return replace(side, places={}, names={"id": a_name(dice, "id", "mixed")} | side.names)


def right_migration(dice):
    old, new = _route(dice)
    while old.name == "live qdrant" and not new.has_vectors:  # its vectors could not arrive
        old, new = _route(dice)
    is_same = _is_one_library(old, new) or old.name == new.name == "connector"
    id_kind = dice.choice(_kinds_of_id(old, new))
    rows = _memories(dice, old, new, id_kind)
    ids = dice.choice(
        ("kept", "kept", "kept", "minted", "kept" if is_same or new.name == "records" else "in a field")
    )
    moved = _moved(dice, rows, ids, id_kind, new)
    if new.has_vectors and ("live qdrant" in (old.name, new.name) or dice.random() < 0.4):
        for row in moved + rows * old.has_vectors:
            row["vector"] = vector_of(row["text"])

    style = dice.choice(STYLES)
    before = _side(dice, old, rows, lambda role: a_name(dice, role, style), is_target=False)
    before = replace(before, times=_times(dice, before), settings=_settings(dice, before, new))
    if is_same:
        settings = before.settings if old is new else _settings(dice, replace(before, layout=new), old)
        after = replace(before, layout=new, rows=moved, settings=settings)
    else:
        after = _target(dice, before, new, moved)
    if ids == "kept":  # a column of another name that is minted anew could as well be a field that is lost
        before, after = _with_id_named(dice, before), _with_id_named(dice, after)
    if new.name != "records" and dice.random() < 0.1:
        name, value = dice.choice(list(_HARMLESS.items()))
        moved = [row | {"harmless": value} for row in moved]
        after = replace(after, rows=moved, names=after.names | {"harmless": name})
    return Migration(before, after, ids, from_snapshot=dice.random() < (0.25 if is_same else 0.04))


def renamed(migration, dice):
    """The same with other names for the fields that no store declares, on both sides alike."""
    sides = migration.before, migration.after
    new = {name: random_name(dice) for side in sides for name in side.names.values() if name not in DECLARED}
    before, after = (
        replace(side, names={role: new.get(name, name) for role, name in side.names.items()})
        for side in sides
    )
    return replace(migration, before=before, after=after)
