"""One row for each session, each event and each key of state. A key belongs to whoever shares it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from memconform.stores.messages import split_text, text_marks, with_empties_shown
from memconform.stores.source import Layout
from memconform.stores.store import ListedRow

OWNERS = ("app_name", "user_id", "session_id")

LAYOUT = Layout(
    "Google's ADK",
    "ancestors",
    id="id",
    text="text",
    levels=("app_name=app", "user_id=user", "session_id=session"),
    bookkeeping=("last_update_time",),  # no call can set it
    has_typed_filters=True,
    conversation=OWNERS,
    kind="kind",
    implied_kind="session",
    message="event",
    defaults=(("event.node_info.path", ""), *text_marks("event")),
    is_by_time=True,
)


def state_rows(owner: Sequence[str], state: Mapping[str, Any]) -> Iterator[ListedRow]:
    """The owner is an app, its user, or that user's session. The keys have no prefix."""
    for key in sorted(state):
        text = f"{key} = {json.dumps(state[key], sort_keys=True, ensure_ascii=False)}"
        yield {**dict(zip(OWNERS, owner, strict=False)), "kind": "state key", "id": key, "text": text}, None


def session_rows(
    owner: Sequence[str], state: Mapping[str, Any], updated: Any, events: Iterable[dict[str, Any]]
) -> Iterator[ListedRow]:
    """An event is as ADK dumps it. A session without events counts too: a runner needs it to be there."""
    place = dict(zip(OWNERS, owner, strict=True))
    yield {**place, "kind": "session", "last_update_time": updated}, None
    yield from state_rows(owner, state)
    for event in events:
        text, rest = split_text({key: event[key] for key in event if key != "id"})
        if rest.get("node_info") == {
            "path": ""
        }:  # the default, which ADK 2 adds when it loads an older event
            del rest["node_info"]
        if delta := (rest.get("actions") or {}).get("state_delta"):
            rest["actions"] = rest["actions"] | {"state_delta": with_empties_shown(delta)}
        yield {**place, "id": event.get("id"), "text": text, "event": rest}, None


def event_json(event: Any) -> dict[str, Any]:
    dumped: dict[str, Any] = event.model_dump(mode="json", exclude_none=True)
    return dumped
