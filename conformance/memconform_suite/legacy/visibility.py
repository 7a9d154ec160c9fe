"""Who saw a row in the legacy store.

This is the "before" of a parity check. It models the store, not admission, and so shares no code with any
implementation that it is compared with.
"""

from collections.abc import Mapping, Sequence

from memconform_suite.answers import Scope

SEPARATOR = "\x1f"
HIDING_MARKS = ("__symfonic_retracted__", "active", "resolved")


def wire_form(scope: Sequence[Sequence[str]]) -> str:
    return SEPARATOR.join(part for level in scope for part in level)


def legacy_scope(row: object) -> Scope | None:
    """The scope at and below which the backend gave this entry (a mapping), or None if to no query."""
    if not isinstance(row, Mapping):
        return None
    tenant, metadata = row.get("tenant_id"), row.get("metadata") or {}
    if not (isinstance(tenant, str) and isinstance(metadata, Mapping)):
        return None
    return stored_scope(tenant, metadata.get("scope_path"))


def stored_scope(tenant: str, path: object) -> Scope | None:
    """As `legacy_scope`, from the two values by which the backend decided."""
    parts = path.split(SEPARATOR) if isinstance(path, str) and path else ["tenant", tenant]
    kinds, ids = parts[::2], parts[1::2]
    # The store compared strings, so a path that no query could spell matched nothing.
    can_be_queried = len(set(kinds)) == len(kinds) == len(ids) and all(
        part.strip() and SEPARATOR not in part for part in parts
    )
    if not can_be_queried or ids[0] != tenant:
        return None
    return [[kind, id] for kind, id in zip(kinds, ids, strict=True)]


def why_hidden(layer: object, properties: Mapping[str, object]) -> str | None:
    """Why the layers keep back a node that the backend gives them. They keep back no episodic vector."""
    if properties.get("__symfonic_retracted__"):
        return "retracted"
    if layer == "procedural" and not properties.get("active", True):
        return "rejected" if properties.get("status") == "rejected" else "a draft"
    if layer == "prospective" and properties.get("resolved"):
        return "resolved"
    return None


def was_visible(row: object, query: Sequence[Sequence[str]]) -> bool:
    """Whether the legacy store served this entry to a query at that scope."""
    scope = legacy_scope(row)
    if scope is None or not isinstance(row, Mapping):
        return False
    if (layer := row.get("layer")) != "episodic" and why_hidden(layer, row.get("metadata") or {}):
        return False
    return [list(level) for level in query[: len(scope)]] == scope
