"""Claude's `conversations.json`. Each conversation lists its messages, and each of those is a row."""

from collections.abc import Iterator
from dataclasses import replace

from memconform.stores.declaration import Format, unchanged
from memconform.stores.documents import (
    DocumentInfo,
    Fields,
    inherited_fields_of,
    object_of,
    objects_in,
    one_by_one,
    text_and_rest,
    with_free_names,
)
from memconform.stores.row import present
from memconform.stores.source import Layout

_PARENT = "parent_message_uuid"
_NO_PARENT = "00000000-0000-4000-8000-000000000000"

LAYOUT = Layout(
    "claude",
    "exact",
    id="uuid",
    text="text",
    levels=(),
    conversation=("conversation_id",),
    links=(_PARENT, "conversation.current_leaf_message_uuid"),
)


def _messages(document: Fields, unpacked: DocumentInfo) -> Iterator[Fields]:
    about = document.copy()
    messages = list(objects_in(about.pop("chat_messages", None), "Claude's chat_messages"))
    whole = about.copy()
    account = object_of(about.pop("account", None), "a conversation's account")
    outer = present({"conversation_id": about.pop("uuid", None), "account_id": account.pop("uuid", None)})
    outer["conversation"] = inherited_fields_of(about | {"account": account})
    unpacked.allow_empty()
    if not messages:
        unpacked.note_empty(inherited_fields_of(whole), outer)
    if "account_id" in outer:  # a team's export has the conversations of all its members
        unpacked.layout = replace(LAYOUT, levels=("account_id=account",))
    for message in messages:
        content = message.pop("content", None)
        text, blocks = text_and_rest(content)
        own_text = message.pop("text", None)
        if own_text and text not in (None, own_text):
            blocks = content
        if message.get(_PARENT) == _NO_PARENT:
            message[_PARENT] = None
        fields = {"text": own_text or (own_text if text is None else text), "blocks": blocks}
        yield with_free_names(outer | fields, message)


FORMAT = Format(
    "claude",
    LAYOUT,
    marks=lambda names: "chat_messages" in names and "uuid" in names,
    normalize=unchanged,
    resembles=lambda names: "uuid" in names,
    unpack=one_by_one(_messages),
)
