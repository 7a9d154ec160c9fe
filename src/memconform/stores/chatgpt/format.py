"""ChatGPT's `conversations.json`. Each conversation is a tree of nodes, and each message is a row."""

from collections import defaultdict
from collections.abc import Iterator

from memconform.stores.declaration import Format, unchanged
from memconform.stores.documents import (
    DocumentInfo,
    Fields,
    inherited_fields_of,
    members_of,
    object_of,
    one_by_one,
    text_and_rest,
    with_free_names,
)
from memconform.stores.limits import MalformedRow
from memconform.stores.source import Layout

LAYOUT = Layout(
    "chatgpt", "exact", id="id", text="text", levels=(), conversation=("conversation_id",), links=("parent",)
)


def _messages(document: Fields, unpacked: DocumentInfo) -> Iterator[Fields]:
    about = document.copy()
    nodes = {id: _node(node) for id, node in members_of(about.pop("mapping", None), "ChatGPT's mapping")}
    current = _branch_to(about.pop("current_node", None), nodes)
    # The first exports have neither id.
    id = about.get("conversation_id") or about.get("id") or about.get("create_time")
    unpacked.allow_empty()
    if not any(node.get("message") for node in nodes.values()):
        unpacked.note_empty(
            about := inherited_fields_of(about), {"conversation_id": id, "conversation": about}
        )
        return
    about.pop("conversation_id", None)
    about = inherited_fields_of({name: value for name, value in about.items() if (name, value) != ("id", id)})
    children = _children(nodes)
    parents: dict[str, str | None] = {}  # a node without a message is no row, so links pass through it
    for key in _in_order(nodes, children):
        node = nodes[key].copy()
        parent, message, listed = (node.pop(name, None) for name in ("parent", "message", "children"))
        parent = parents.get(parent, parent)
        if not message:
            parents[key] = parent
            continue
        message = object_of(message, "a message")
        text, content = _content(object_of(message.pop("content", None), "a message's content"))
        fields = {"id": key, "conversation_id": id, "parent": parent, "text": text, "conversation": about}
        fields["off_branch"] = key not in current or None
        # The children follow from the parents, unless the file is damaged.
        fields["children"] = listed if listed is not None and listed != children[key] else None
        fields["node"] = {name: value for name, value in node.items() if (name, value) != ("id", key)}
        own = {name: value for name, value in message.items() if (name, value) != ("id", key)}
        yield with_free_names(fields, own | {"content": content})


def _node(value: object) -> Fields:
    node = object_of(value, "a node of ChatGPT's mapping")
    children = node.get("children") or []
    if not isinstance(children, list) or not all(
        isinstance(id, str) for id in [node.get("parent") or "", *children]
    ):
        raise MalformedRow("a node's parent must be an id, and its children a list of ids")
    return node | {"parent": node.get("parent") or None}


def _content(content: Fields) -> tuple[str | None, Fields]:
    if "parts" not in content and isinstance(content.get("text"), str):  # code, or a tool's output
        return content.pop("text"), content
    text, parts = text_and_rest(content.pop("parts", None))
    return text, content | {"parts": parts}


def _branch_to(last: object, nodes: dict[str, Fields]) -> set[str]:
    """The nodes that ChatGPT shows when the conversation is opened."""
    branch = set[str]()
    while isinstance(last, str) and last in nodes and last not in branch:
        branch.add(last)
        last = nodes[last]["parent"]
    return branch


def _children(nodes: dict[str, Fields]) -> dict[str | None, list[str]]:
    """By their parents. The parent's own list gives their order, in which the user pages through them."""

    def position(id: str) -> tuple[int, float, str]:
        node = nodes[id]
        listed = nodes.get(node["parent"], {}).get("children") or []
        time = node["message"].get("create_time") if isinstance(node.get("message"), dict) else None
        at = listed.index(id) if id in listed else len(listed)
        return at, time if isinstance(time, int | float) else 0, id

    children = defaultdict[str | None, list[str]](list)
    for id in sorted(nodes, key=position):
        children[parent if (parent := nodes[id]["parent"]) in nodes else None].append(id)
    return children


def _in_order(nodes: dict[str, Fields], children: dict[str | None, list[str]]) -> Iterator[str]:
    """Branch after branch. Nodes in a circle have no root, and come last."""
    waiting, seen = [*children[None], *sorted(nodes)][::-1], set[str]()
    while waiting:
        if (id := waiting.pop()) not in seen:
            seen.add(id)
            yield id
            waiting += reversed(children[id])


FORMAT = Format(
    "chatgpt",
    LAYOUT,
    marks=lambda names: "mapping" in names and ("current_node" in names or names >= {"title", "create_time"}),
    normalize=unchanged,
    resembles=lambda names: "title" in names or "current_node" in names,
    unpack=one_by_one(_messages),
)
