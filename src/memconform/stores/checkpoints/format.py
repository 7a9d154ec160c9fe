"""The rows of a thread: one for each checkpoint, and one for each message that it would resume with."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_128_hexdigest

from memconform.stores.checkpoints.decoding import CLASS, MESSAGE, SNAPSHOT
from memconform.stores.messages import split_text, text_marks, with_empties_shown
from memconform.stores.source import Layout
from memconform.stores.store import ListedRow

LAYOUT = Layout(
    "LangGraph's checkpointer",
    "exact",
    id="id",
    text="text",
    levels=("thread_id=thread",),
    # Early versions repeat the writes in the metadata, and Postgres drops that.
    bookkeeping=("metadata.writes", "past_joins"),
    has_typed_filters=True,
    conversation=("thread_id", "channel"),
    kind="kind",
    links=("parent_id",),
    message="message",
    defaults=text_marks("message"),
)

SENDS = "__pregel_tasks"
_encode = msgspec.json.Encoder(order="sorted").encode


class Checkpoint(NamedTuple):
    """As a checkpointer gives it, but in JSON's values."""

    namespace: str
    id: str
    parent_id: str | None
    content: dict[str, Any]
    metadata: dict[str, Any]
    writes: list[tuple[str, str, Any]]  # a task, a channel and a value, in the order in which they are served


def thread_rows(
    thread: str, checkpoints: Sequence[Checkpoint], resumed: Checkpoint | None
) -> Iterator[ListedRow]:
    """`resumed` is what the store gives as the latest, which should be the one with the highest id."""
    highest = max((each.id for each in checkpoints if not each.namespace), default=None)
    replayed = _replayed_channels(checkpoints)
    parents = {(each.namespace, each.parent_id) for each in checkpoints}
    for checkpoint in sorted(checkpoints, key=lambda each: each[:2]):
        fields = _checkpoint_fields(checkpoint, replayed)
        if (checkpoint.namespace, checkpoint.id) in parents:
            # The next step may fill a join while its checkpoint is being saved. One version then has two
            # values, which only SQLite can hold. The writes that filled it are compared.
            joins = [name for name in fields["values"] if name.startswith("join:")]
            fields["past_joins"] = [fields["values"].pop(name) for name in joins] or None
        if checkpoint[:2] == ("", highest):
            other = "none" if resumed is None else resumed.id
            fields["resumes_instead_from"] = None if other == highest else other
        yield {"thread_id": thread, **fields}, None
    for channel, value in sorted(_values(resumed).items()) if resumed else ():
        for message in value if _holds_messages(channel, value) else ():
            yield {"thread_id": thread, "channel": channel, **_fields(message)}, None


def without_bookkeeping(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"past_joins": None, "metadata": row.get("metadata", {}) | {"writes": None}}


def _checkpoint_fields(checkpoint: Checkpoint, replayed: Collection[str]) -> dict[str, Any]:
    content, metadata = dict(checkpoint.content), dict(checkpoint.metadata)
    content.pop("channel_values", None)
    if content.get("id") == checkpoint.id:
        del content["id"]
    # Keyed by nodes and tasks, which would make as many fields.
    for holder, name in (content, "channel_versions"), (content, "versions_seen"), (metadata, "parents"):
        if type(holder.get(name)) is dict:
            holder[name] = [list(item) for item in sorted(holder[name].items())] or None
    # Most writes are applied by their tasks' places in the graph, whichever way a store lists them.
    writes = sorted(checkpoint.writes, key=lambda write: write[:2])
    tasks = defaultdict(list)
    for task, channel, _ in checkpoint.writes:
        if channel in replayed or (channel == SENDS and content.get("v", 0) < 4):
            tasks[channel].append(task)
    return {
        "kind": "checkpoint",
        "checkpoint_ns": checkpoint.namespace,
        "id": checkpoint.id,
        # A task's id is made from its checkpoint's, so a checkpoint under a new id is another one.
        "text": f"checkpoint {xxh3_128_hexdigest(checkpoint.id.encode())}",
        "parent_id": checkpoint.parent_id or None,
        "values": with_empties_shown(_shortened("", _values(checkpoint))),
        "pending_writes": [[task, name, _shortened(name, value)] for task, name, value in writes] or None,
        "order_of_writes": [tasks[name] for name in sorted(tasks) if len(set(tasks[name])) > 1] or None,
        "checkpoint": content,
        "metadata": metadata,
    }


def _shortened(name: str, value: Any) -> Any:
    """Replace each list of messages by a hash, since checkpoints and writes all repeat them."""
    if _holds_messages(name, value):
        return f"{len(value)} messages, {xxh3_128_hexdigest(_encode(value))}"
    if type(value) is dict:
        return {key: _shortened(key, member) for key, member in value.items()}
    return [_shortened("", item) for item in value] if type(value) is list else value


def _values(checkpoint: Checkpoint) -> dict[str, Any]:
    return checkpoint.content.get("channel_values") or {}


def _replayed_channels(checkpoints: Sequence[Checkpoint]) -> set[str]:
    """A DeltaChannel's value is made by replaying its writes as the store lists them."""
    counted = {
        name for each in checkpoints for name in each.metadata.get("counters_since_delta_snapshot") or ()
    }
    values = (item for each in checkpoints for item in _values(each).items())
    return counted | {name for name, value in values if type(value) is dict and value.get(CLASS) == SNAPSHOT}


def _holds_messages(channel: str, value: Any) -> bool:
    return type(value) is list and (channel == "messages" or any(map(_is_message, value)))


def _is_message(value: Any) -> bool:
    return type(value) is dict and (
        str(value.get(CLASS)).startswith(MESSAGE) or {"role", "content"} <= set(value)
    )


def _fields(message: Any) -> dict[str, Any]:
    text, rest = split_text(message)
    if type(rest) is not dict or type(rest.get("id")) is not str:
        return {"text": text, "message": rest}
    return {"id": rest["id"], "text": text, "message": {key: rest[key] for key in rest if key != "id"}}
