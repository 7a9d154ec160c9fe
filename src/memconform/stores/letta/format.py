"""Letta's agent file, `.af`. Each agent, message, memory block, tool and file is a row.

Each export numbers its ids anew, as `block-0`. So rows get ids from their names, and links follow those.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from typing import Any

from memconform.stores.declaration import Format, unchanged
from memconform.stores.documents import (
    DocumentInfo,
    Fields,
    objects_in,
    one_by_one,
    text_and_rest,
    with_free_names,
)
from memconform.stores.limits import MalformedRow
from memconform.stores.source import Companion, Layout, digest_of

LAYOUT = Layout(
    "letta",
    "exact",
    id="id",
    text="text",
    levels=(),
    conversation=("agent_id",),
    links=("block_ids", "tool_ids", "source_ids", "group_ids", "agent_ids", "shared_block_ids", "source_id"),
)

# For each list: the field that names an item, and those that may hold its text.
_LISTS = {
    "agents": ("name", ("system",)),
    "blocks": ("label", ("value",)),
    "tools": ("name", ("source_code", "description")),
    "files": ("original_file_name", ("content",)),
    "sources": ("name", ("description",)),
    "groups": ("description", ()),
    "mcp_servers": ("server_name", ()),
    "skills": ("name", ()),
}
_OF_THE_EXPORT = ("created_at", "metadata")
_FIRST_VERSION = frozenset({"agent_type", "core_memory", "messages"})


def _is_marked(names: Set[str]) -> bool:
    return names >= {"agents", "blocks"} or names >= _FIRST_VERSION


def _rows(document: Fields, unpacked: DocumentInfo) -> Iterator[Fields]:
    file = document if "agents" in document else _as_current_version(document)
    for name, value in file.items():
        if name in _OF_THE_EXPORT:
            unpacked.note(Companion(f"export:{name}", f"the export's own {name}"))
        elif name not in _LISTS:
            unpacked.note_member(name, value)
    lists = {name: list(objects_in(file.get(name), f"the agent file's {name}")) for name in _LISTS}
    named = [pair for name, items in lists.items() for pair in _named(name, items)]
    ids = {item["id"]: row["id"] for row, item in named if isinstance(item.get("id"), str)}
    users = defaultdict[str, list[str]](list)
    rows = []
    for row, item in named:
        item.pop("id", None)
        if row["kind"] == "agent":
            yield from _messages(item, row["id"], ids)
        rows.append(with_free_names(row, _relinked(item, ids)))
        for block in _ids_in(rows[-1], "block_ids"):
            users[block].append(row["id"])
    for row in rows:
        yield row | {"agent_ids": sorted(users[row["id"]])} if row["kind"] == "block" else row


def _as_current_version(document: Fields) -> Fields:
    """In the first version a file is one agent with its blocks and tools, and nothing has an id."""
    agent, file = document.copy(), dict[str, Any]()
    for kind, name in ("block", "core_memory"), ("tool", "tools"), ("message", "messages"):
        items = objects_in(agent.pop(name, None), f"the agent file's {name}")
        file[f"{kind}s"] = [{"id": f"{kind}-{at}"} | item for at, item in enumerate(items)]
    if isinstance(indices := agent.pop("in_context_message_indices", None), list):
        agent["in_context_message_ids"] = [f"message-{at}" for at in indices]
    agent |= {f"{kind}_ids": [item["id"] for item in file[f"{kind}s"]] for kind in ("block", "tool")}
    agent["messages"] = file.pop("messages")
    return file | {"agents": [agent]}


def _named(list_name: str, items: list[Fields]) -> Iterator[tuple[Fields, Fields]]:
    """Each item's new id, kind and text; and the item, without that text."""
    (name_field, text_fields), kind = _LISTS[list_name], list_name.removesuffix("s")
    ids = [f"{kind}:{item.get(name_field) or ''}" if kind != "group" else kind for item in items]
    counts = Counter(ids)
    for id, item in zip(ids, items, strict=True):
        text = next((item.pop(name) for name in text_fields if item.get(name)), None)
        if counts[id] > 1:
            id += f":{item.get('id') if kind in ('agent', 'group') else digest_of([text])[-8:]}"
        yield {"id": id, "kind": kind, "text": text}, item


def _messages(agent: Fields, id: str, ids: dict[str, str]) -> Iterator[Fields]:
    """Takes them out of the agent. Their order tells them apart, so they need no ids."""
    messages = list(objects_in(agent.pop("messages", None), "an agent's messages"))
    old_ids = [message.pop("id", None) for message in messages]
    positions = {old: at for at, old in enumerate(old_ids) if isinstance(old, str)}
    context = [positions.get(old, -1) for old in _ids_in(agent, "in_context_message_ids")]
    agent.pop("in_context_message_ids", None)
    agent["context_order"] = context if -1 in context or context != sorted(set(context)) else None
    in_context = set(context)
    for at, message in enumerate(messages):
        text, blocks = text_and_rest(message.pop("content", None))
        message = _relinked(message, ids)
        if message.get("agent_id") in (None, id):
            message.pop("agent_id", None)
        marks = {"blocks": blocks, "in_context": message.pop("in_context", None) or at in in_context or None}
        yield with_free_names({"kind": "message", "agent_id": id, "text": text} | marks, message)


def _ids_in(item: Fields, name: str) -> list[str]:
    ids = item.get(name) or []
    if not (isinstance(ids, list) and all(isinstance(id, str) for id in ids)):
        raise MalformedRow(f"{name} is not a list of ids")
    return ids


def _relinked(value: Any, ids: dict[str, str], name: str = "") -> Any:
    """Letta keeps a list of links in a table without order, so it is sorted."""
    if isinstance(value, dict):
        is_link = name == "files_agents"
        return {
            key: _relinked(item, ids, key) for key, item in value.items() if not (is_link and key == "id")
        }
    if isinstance(value, list):
        items = [_relinked(item, ids, name) for item in value]
        return sorted(items, key=str) if name in LAYOUT.links else items
    return ids.get(value, value) if isinstance(value, str) and name.endswith(("_id", "_ids")) else value


FORMAT = Format("letta", LAYOUT, marks=_is_marked, normalize=unchanged, unpack=one_by_one(_rows))
