"""Who saw a row in the legacy store.

This is the "before" of a parity check. It models the store, not admission, and so shares no code with any
implementation that it is compared with.
"""

from collections.abc import Mapping, Sequence

from memconform_suite.answers import Scope

__all__ = ["SEPARATOR", "legacy_scope", "was_visible", "wire_form"]

SEPARATOR = "\x1f"


def wire_form(scope: Sequence[Sequence[str]]) -> str:
    return SEPARATOR.join(part for level in scope for part in level)


def legacy_scope(row: object) -> Scope | None:
    """The scope at and below which queries saw this entry (a mapping), or None if no query did."""
    if not isinstance(row, Mapping):
        return None
    tenant, metadata = row.get("tenant_id"), row.get("metadata") or {}
    if not (isinstance(tenant, str) and isinstance(metadata, Mapping)):
        return None
    path = metadata.get("scope_path")
    parts = path.split(SEPARATOR) if isinstance(path, str) and path else ["tenant", tenant]
    kinds, ids = parts[::2], parts[1::2]
    # The store compared strings, so a path that no query could spell matched nothing.
    can_be_queried = len(set(kinds)) == len(kinds) == len(ids) and all(
        part.strip() and SEPARATOR not in part for part in parts
    )
    if not can_be_queried or ids[0] != tenant:
        return None
    return [[kind, id] for kind, id in zip(kinds, ids, strict=True)]


def was_visible(row: object, query: Sequence[Sequence[str]]) -> bool:
    """Whether the legacy store served this entry to a query at that scope."""
    scope = legacy_scope(row)
    return scope is not None and [list(level) for level in query[: len(scope)]] == scope
