"""One row for each item of each branch of a session."""

from typing import Any

from memconform.stores.messages import parsed, split_text, text_marks
from memconform.stores.source import Layout

MAIN = "main"  # the only branch of a session that has no others

LAYOUT = Layout(
    "the OpenAI Agents SDK",
    "exact",
    text="text",
    levels=("session_id=session",),
    expiry="expires_at",
    bookkeeping=("created_at",),  # the SDK never reads it, and `add_items` cannot set it
    has_typed_filters=True,
    conversation=("session_id", "branch"),
    kind="kind",  # every row is a message
    message="item",
    defaults=(("branch", MAIN), *text_marks("item")),
    has_ids=False,
)


def item_fields(session: str, branch: str | None, item: Any) -> dict[str, Any]:
    text, rest = split_text(item)
    return {"session_id": session, "branch": branch, "text": text, "item": rest}


def stored_fields(session: str, branch: str | None, stored: Any) -> dict[str, Any]:
    """Make a row of an item's JSON text. An item that the SDK would skip has no `item`."""
    try:
        return item_fields(session, branch, parsed(stored))
    except ValueError:
        return item_fields(session, branch, None) | {"text": stored if type(stored) is str else None}


def why_skipped(fields: dict[str, Any]) -> str | None:
    return "broken JSON, which the SDK skips" if fields["item"] is None else None
