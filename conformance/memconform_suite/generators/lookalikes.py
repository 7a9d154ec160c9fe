"""Small groups of entries that tempt an adapter to sort them, merge them or mix them up.

Every good one is visible from `USER`, unless it says otherwise, so the bridge's rules use them too.
"""

from collections.abc import Iterator
from itertools import permutations

from memconform_suite.generators import edits
from memconform_suite.generators.rows import ABSENT, PATH, ROOT, USER, Row, good_row


def rows_in_no_order() -> Iterator[list[Row]]:
    """Two, then three entries that differ in one thing that could be sorted by, in every order."""
    ids = ("m1", "m2", "m3")
    plain = [good_row(id, text="same") for id in ids]
    groups = [
        plain,
        [good_row(id, text=text) for id, text in zip(ids, ("bb", "a", "ccc"), strict=True)],
        [
            good_row(id, layer=layer)
            for id, layer in zip(ids, ("working", "episodic", "working"), strict=True)
        ],
        [good_row(id, scope) for id, scope in zip(ids, (USER, ROOT, USER), strict=True)],
        [good_row("m1", origin="b"), good_row("m2", record_id="r2"), good_row("m3", origin="b")],
    ]
    for field, values in (
        ("importance", (2, 9, ABSENT)),
        ("score", (0.1, 0.9, 0)),
        ("created_at", ("2024-01-01T00:00:00Z", "2025-01-01T00:00:00Z", "2023-01-01T00:00:00Z")),
        (PATH, (None, "tenant\x1facme", None)),
    ):
        groups.append([row.edited({field: value}) for row, value in zip(plain, values, strict=True)])
    for size in (2, 3):
        for group in groups:
            yield from map(list, permutations(group[:size]))


def lookalike_rows() -> Iterator[list[Row]]:
    """Good entries that share an id, a text or everything; side by side, and with another between."""
    first, between = good_row("m1", USER, text="same"), good_row("m9", USER)
    pairs = [
        (first, first),
        (first, good_row("m2", USER, text="same")),
        (first, good_row("m1", USER, text="other")),
        (first, good_row("m1", ROOT, text="same")),
        (first, good_row("m2", ROOT, text="same")),
        (first, good_row("m1", USER, text="same", layer="working")),
        (first, good_row("m2", USER, text="Same ")),
        (first, good_row("M1", USER, text="other")),
        (first, good_row("m2", USER, record_id="m1")),
        (good_row("m1", record_id="r1"), good_row("m1", record_id="r2")),
        (good_row("m1", record_id="r1"), good_row("m2", record_id="r1")),
        (good_row("m1", text=""), good_row("m2", text="")),
        (good_row("m1").edited({PATH: ABSENT}), good_row("m1").edited({PATH: ABSENT})),
        (first, good_row("m2", [["tenant", "oak"]], text="same")),  # another tenant's
        (good_row("m1", [["tenant", "oak"]], text="same"), first),
    ]
    for node_id in (None, "node-7"):
        pairs.append((first.edited({"node_id": node_id}), good_row("m2").edited({"node_id": node_id})))
    yield from ([one, other] for one, other in pairs)
    yield from ([one, between, other] for one, other in pairs)


def neighbouring_rows(*, strict: bool = False) -> Iterator[tuple[Row, Row]]:
    """A good entry, and another that could borrow from it, with another id and then with the same."""
    rich = good_row("m1", USER, text="same", layer="working", origin="chat")
    for id in ("m2", "m1"):
        bare = good_row(id, text="same").edited({"layer": ABSENT})
        if strict:
            twin = good_row(id, USER, text="same")
            yield rich, twin.spoiled({"tenant_id": "oak"})
            yield rich.edited({"tenant_id": ABSENT}), twin.spoiled({"tenant_id": "oak"})
            yield good_row("m1").edited({PATH: ""}), bare.spoiled({PATH: " "})
            yield rich, twin.spoiled({"metadata": "junk"})
            continue
        yield from ((rich, bare.edited(edit)) for edit in edits.NO_PATH)
        yield from ((rich, bare.spoiled(flaw)) for flaw in edits.core_flaws(USER)[:3])
        yield rich, good_row(id, [*ROOT, ["user", "bob"]], text="same")
        yield rich, good_row(id, USER, text="other")
        yield rich, good_row(id, [["org", "oak"]]).edited({"tenant_id": ABSENT})
        yield rich, bare.spoiled({PATH: "tenant\x1facme\x1fuser\x1fann\x1f"})
        yield good_row("m1", record_id="r1"), bare
        pathless = good_row("m1").edited({PATH: ABSENT})
        yield good_row("m1", [["org", "acme"]]), bare.edited({PATH: ABSENT})
        yield pathless, bare.spoiled({PATH: ABSENT, "tenant_id": None})
        for tenant in ("oak", "Acme", "acme "):
            yield pathless, good_row(id, [["tenant", tenant]]).edited({PATH: ABSENT})
            yield good_row("m1"), good_row(id, [["tenant", tenant]])
