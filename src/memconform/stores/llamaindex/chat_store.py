"""The file of a `SimpleChatStore`: for each key, a list of messages."""

from collections.abc import Iterator, Set

from memconform.stores.declaration import Format, unchanged
from memconform.stores.documents import (
    DocumentInfo,
    Fields,
    members_of,
    objects_in,
    one_by_one,
    text_and_rest,
    with_free_names,
)
from memconform.stores.source import Layout

# A key may be a user's or a session's.
LAYOUT = Layout(
    "llamaindex-chat",
    "exact",
    text="text",
    has_ids=False,
    levels=("chat_key=chat",),
    conversation=("chat_key",),
)


def _is_marked(names: Set[str]) -> bool:
    return "store" in names and (len(names) == 1 or ("class_name" in names and "id" not in names))


def _messages(document: Fields, unpacked: DocumentInfo) -> Iterator[Fields]:
    unpacked.allow_empty()
    for name in document.keys() - {"store", "class_name"}:
        unpacked.note_member(name, document[name])
    for key, messages in members_of(document.get("store"), "the store of LlamaIndex's chat store"):
        if not messages:
            unpacked.note_empty({"chat_key": key}, {"chat_key": key})
        for message in objects_in(messages, "a chat"):
            # Older versions have the text in `content`.
            text, blocks = text_and_rest(message.pop("blocks" if "blocks" in message else "content", None))
            yield with_free_names({"chat_key": key, "text": text, "blocks": blocks}, message)


FORMAT = Format(LAYOUT.name, LAYOUT, marks=_is_marked, normalize=unchanged, unpack=one_by_one(_messages))
