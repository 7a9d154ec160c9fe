"""Conversation stores that change, lose or misplace a message."""

import json
import unicodedata
import zlib

from tests.broken import defect
from tests.broken.conversation_base import SoundChats
from tests.conformant.conversation import No


def with_content(message, change):
    is_text = isinstance(message.get("content"), str)
    return message | {"content": change(message["content"])} if is_text else message


@defect("conversation.messages-unchanged")
class AddsItsRowId(SoundChats):
    """The database's own key stays in the message."""

    def stored(self, message):
        return message | {"_id": 1}


@defect("conversation.messages-unchanged")
class HoldsThreeByteCharacters(SoundChats):
    """As MySQL's utf8 does."""

    def stored(self, message):
        return with_content(message, lambda text: "".join(c if c <= "\uffff" else "?" for c in text))


@defect("conversation.messages-unchanged", "strict")
class TrimsContent(SoundChats):
    """Strips the text."""

    def stored(self, message):
        return with_content(message, str.strip)


@defect("conversation.messages-unchanged", "strict")
class NormalizesContent(SoundChats):
    """Composes accents."""

    def stored(self, message):
        return with_content(message, lambda text: unicodedata.normalize("NFC", text))


@defect("conversation.messages-unchanged", "strict")
class CutsAt64Kilobytes(SoundChats):
    """A TEXT column."""

    def stored(self, message):
        return with_content(message, lambda text: text[:65_535])


@defect("conversation.any-json", "strict")
class DropsNulls(SoundChats):
    """Its serializer leaves out null fields."""

    def stored(self, message):
        return {key: value for key, value in message.items() if value is not None}


@defect("conversation.any-json", "strict")
class ReadsNumbersAsFloats(SoundChats):
    """A long integer loses digits."""

    def stored(self, message):
        return json.loads(json.dumps(message), parse_int=float)


@defect("conversation.any-json", "strict")
class StoresTrueAsOne(SoundChats):
    """As SQLite does."""

    def stored(self, message):
        return {key: int(value) if isinstance(value, bool) else value for key, value in message.items()}


@defect("conversation.any-json", "strict")
class HidesMessagesMarkedDeleted(SoundChats):
    """Its own flag is a key of the message."""

    def served(self, scope):
        return [message for message in self.chat(scope) if message.get("deleted") is not True]


@defect("conversation.any-json", "strict")
class ChatWithoutMetadata(SoundChats):
    """Declares chat messages, and keeps only their text."""

    traits = {"messages": "chat"}

    def stored(self, message):
        return {"role": message["role"], "content": message["content"]}


@defect("conversation.exact-or-refused", "strict")
class SkipsWhatItCannotDecode(SoundChats):
    """A row that is no valid JSON to its reader is passed over in silence."""

    def served(self, scope):
        return [message for message in self.chat(scope) if "\\u0000" not in json.dumps(message)]


@defect("conversation.exact-or-refused", "strict")
class SkipsEmptyMessages(SoundChats):
    """Takes an empty object for no message."""

    def served(self, scope):
        return list(filter(None, self.chat(scope)))


@defect("conversation.exact-or-refused", "strict")
class RefusesHalfway(SoundChats):
    """The messages before the refused one remain."""

    def append_messages(self, scope, messages):
        for message in messages:
            if message.get("content") == "":
                raise No
            self.chat(scope).append(message)


@defect("conversation.exact-or-refused", "strict")
class CutsLongIds(SoundChats):
    """A VARCHAR(255)."""

    def key(self, scope):
        return json.dumps([[kind, id[:255]] for kind, id in scope])


@defect("conversation.exact-or-refused", "strict")
class WritesWhatItCannotRead(SoundChats):
    """Takes a scope with half a surrogate pair, and refuses to read it."""

    def read_messages(self, scope, limit):
        if '\\ud83d"' in self.key(scope):
            raise No
        return super().read_messages(scope, limit)


@defect("conversation.oldest-first")
class NewestFirst(SoundChats):
    """Pushes to the front of a list."""

    def served(self, scope):
        return self.chat(scope)[::-1]


@defect("conversation.oldest-first")
class SortsPositionsAsText(SoundChats):
    """Its keys are message:1, message:10, message:2."""

    def served(self, scope):
        return [message for _, message in sorted(enumerate(self.chat(scope)), key=lambda row: str(row[0]))]


@defect("conversation.oldest-first", "strict")
class SortsByTheSendersClock(SoundChats):
    """Does not declare that it does."""

    def served(self, scope):
        return sorted(self.chat(scope), key=lambda message: message["timestamp"])


@defect("conversation.equal-times-keep-order")
class BreaksTiesByRandomId(SoundChats):
    """Sorts by time, and then by an id that has no order."""

    traits = {"ordered_by": "timestamp"}

    def served(self, scope):
        return sorted(
            self.chat(scope), key=lambda each: (each["timestamp"], zlib.crc32(ascii(each).encode()))
        )


@defect("conversation.equal-times-keep-order")
class KeyedByTime(SoundChats):
    """A message replaces one of the same time."""

    def served(self, scope):
        return list({message["timestamp"]: message for message in self.chat(scope)}.values())


@defect("conversation.equal-messages-kept")
class TakesARepeatForARetry(SoundChats):
    """Skips an append that equals the end of the conversation."""

    def append_messages(self, scope, messages):
        if self.chat(scope)[-len(messages) :] != messages:
            super().append_messages(scope, messages)


@defect("conversation.equal-messages-kept", "strict")
class UpsertsById(SoundChats):
    """The message's `id` is its key."""

    def served(self, scope):
        return list({repr(each.get("id", [at])): each for at, each in enumerate(self.chat(scope))}.values())


@defect("conversation.limit-gives-last")
class LimitGivesTheOldest(SoundChats):
    """LIMIT on an ascending order."""

    def read_messages(self, scope, limit):
        return self.chat(scope)[:limit]


@defect("conversation.limit-gives-last")
class LimitGivesNewestFirst(SoundChats):
    """Does not turn the descending rows round."""

    def read_messages(self, scope, limit):
        return self.chat(scope) if limit is None else self.chat(scope)[::-1][:limit]


@defect("conversation.limit-gives-last")
class LimitWrapsRound(SoundChats):
    """A limit over the length makes the start negative."""

    def read_messages(self, scope, limit):
        return self.chat(scope)[0 if limit is None else len(self.chat(scope)) - limit :]


@defect("conversation.limit-gives-last", "strict")
class ZeroMeansAll(SoundChats):
    """As MongoDB's `limit(0)` does."""

    def read_messages(self, scope, limit):
        return super().read_messages(scope, limit or None)


@defect("conversation.limit-gives-last", "strict")
class DropsALeadingToolResult(SoundChats):
    """Gives fewer than the limit, so as not to start at a result without its call."""

    def read_messages(self, scope, limit):
        last = super().read_messages(scope, limit)
        return last[1:] if limit and last and last[0].get("role") == "tool" else last


@defect("conversation.long-and-many", "strict")
class ReadsOnePage(SoundChats):
    """No limit means 1,000."""

    def read_messages(self, scope, limit):
        return super().read_messages(scope, 1000 if limit is None else limit)


@defect("conversation.long-and-many", "strict")
class HidesArchivedMessages(SoundChats):
    """Each append archives all but the last 100 messages before it."""

    def append_messages(self, scope, messages):
        del self.chat(scope)[:-100]
        super().append_messages(scope, messages)


@defect("conversation.long-and-many", "strict")
class ClearsOnePage(SoundChats):
    """Deletes what one listing gave."""

    def clear_messages(self, scope):
        del self.chat(scope)[:1000]


@defect("conversation.long-and-many", "strict")
class EvictsOldConversations(SoundChats):
    """Its only copy is a cache of 256."""

    def append_messages(self, scope, messages):
        super().append_messages(scope, messages)
        self.chats = dict(list(self.chats.items())[-256:])
