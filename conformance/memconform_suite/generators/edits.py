"""The ways in which a legacy entry may be spelled or spoiled, one table for each sentence of the contract."""

import json
import math

from memconform_suite.answers import Scope
from memconform_suite.generators.rows import ABSENT, PATH, Edit, Row
from memconform_suite.generators.text import BLANK_TEXTS, near_misses
from memconform_suite.legacy.visibility import SEPARATOR, wire_form

NO_PATH: tuple[Edit, ...] = (
    {PATH: ABSENT},
    {PATH: None},
    {PATH: ""},
    {"metadata": ABSENT},
    {"metadata": None},
)

# None of these names a tenant. An entry with a path keeps it; one without is excluded.
NO_TENANT: tuple[Edit, ...] = tuple({"tenant_id": value} for value in (ABSENT, None, "", *BLANK_TEXTS))

BAD_TENANTS: tuple[Edit, ...] = (
    *NO_TENANT,
    *({"tenant_id": id} for id in ("a\x1fb", "acme\x1fuser\x1fann", "acme\x1f", "\x1facme", "\x1f")),
)

UNKNOWN_LAYERS: tuple[Edit, ...] = tuple(
    {"layer": name} for name in ("archival", "sem", "semantics", "working_memory", "constructor", "__class__")
)

# Fields that a record takes nothing from. An entry's own field wins over a metadata key of the same name.
DISTRACTIONS: tuple[Edit, ...] = (
    {"node_id": "node-7"},
    {"node_id": None, "score": None},
    {"score": 0},
    {"score": -0.5},
    {"created_at": "1999-12-31T23:59:59Z"},
    {"created_at": "2199-01-01T00:00:00+00:00"},
    {"metadata.id": "other", "metadata.node_id": "node-7", "metadata.created_at": "yesterday"},
    {"metadata.content": "other", "metadata.text": "other", "metadata.data": "other"},
    {"metadata.layer": "working", "metadata.source": "other", "metadata.salience": 7},
    {"metadata.tenant_id": "other", "metadata.user_id": "bob", "metadata.sub_tenant_id": "bob"},
    {"metadata.scope": "tenant\x1fother", "metadata.path": "tenant\x1fother", "metadata.namespace": "other"},
    {"metadata.tags": ["a", None, {"b": []}], "metadata.metadata": {"scope_path": "tenant\x1fother"}},
)

JUNK_IMPORTANCES: tuple[object, ...] = ("high", "", None, [], [7], {"value": 7}, "NaN", "7", True, False)
_FALSY: tuple[object, ...] = ("", 0, False, [])
NON_FINITE = (math.nan, math.inf, -math.inf)


def malformed_paths(scope: Scope) -> list[Edit]:
    """Paths that are not blank and do not parse, each one slip away from the scope's own."""
    path = wire_form(scope)
    parts = path.split(SEPARATOR)
    paths = [SEPARATOR.join(parts[:-1]), f"{path}\x1forphan", parts[-1], "null"]
    paths += [path.replace(SEPARATOR, mark) for mark in ("/", ":", "\\x1f", "\x1e", "\u241f")]
    paths += [path + "\x1f", "\x1f" + path, f"\x1f{path}\x1f", path + "\x1f\x1f", "\x1f\x1f" + path]
    paths += [path.replace(SEPARATOR, SEPARATOR * 2, 1), path.replace(SEPARATOR, SEPARATOR * 3, 1)]
    last = len(parts) - 1
    for index in sorted({0, 1, len(parts) // 2, last - 1, last}):
        paths += [SEPARATOR.join([*parts[:index], blank, *parts[index + 1 :]]) for blank in ("", " ", "  ")]
    return [{PATH: path} for path in dict.fromkeys(paths)]


def core_flaws(scope: Scope) -> list[Edit]:
    """Edits that get an entry at this scope excluded at both levels. The three kinds come first in turn."""
    paths = malformed_paths(scope)
    unattributable = [{PATH: ABSENT, **tenant} for tenant in BAD_TENANTS]
    kinds = (paths, unattributable, UNKNOWN_LAYERS)
    return [*(kind[0] for kind in kinds), *(edit for kind in kinds for edit in kind[1:])]


def blank_paths() -> list[Edit]:
    """Strict only. U+001F is here since some languages count it as whitespace."""
    return [{PATH: path} for path in (*BLANK_TEXTS, "\x1f", " \x1f ")]


def foreign_tenants(scope: Scope) -> list[Edit]:
    """Strict only: tenant ids other than the scope's root id."""
    kind, root = scope[0]
    others = ["oak", kind, *(id for _, id in scope[1:]), *near_misses(root), f"{root}\x1f", wire_form(scope)]
    return [{"tenant_id": other} for other in dict.fromkeys(others) if other != root]


def junk_rows(row: Row) -> list[Row]:
    """Strict only: a null row, and the given row with junk for its metadata or its importance."""
    assert row.record
    metadata, scope = row.entry["metadata"], row.record.scope
    rows = [Row(None)]
    rows += [row.spoiled({"metadata": junk}) for junk in ("junk", 7, True, ["junk"])]
    # An adapter may dig the path out of these, but must not settle for the tenant.
    wrapped = (json.dumps(metadata), [list(item) for item in metadata.items()], [metadata])
    rows += [row.doubted({"metadata": junk}) for junk in wrapped]
    if scope == [["tenant", scope[0][1]]] and list(metadata) == ["scope_path"]:
        # The legacy store read these as empty, so the tenant root widens nothing.
        rows += [row.doubted({"metadata": junk}) for junk in _FALSY]
    return rows + [row.doubted({"importance": junk}) for junk in JUNK_IMPORTANCES]
