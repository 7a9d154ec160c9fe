"""Conversation stores that mix conversations up, or get a pop, a clear or a reopening wrong."""

import json
from fnmatch import fnmatchcase

from tests.broken import defect
from tests.broken.conversation_base import SoundChats


@defect("conversation.kept-apart")
class KeyedBySessionAlone(SoundChats):
    """Two users' sessions with one id are one."""

    def key(self, scope):
        return scope[-1][1]


@defect("conversation.kept-apart")
class MixesItsBranches(SoundChats):
    """A conversation also has the messages of those below it."""

    def served(self, scope):
        return [
            each for key in self.chats if key.startswith(self.key(scope)[:-1]) for each in self.chats[key]
        ]


@defect("conversation.lookalike-scopes", "strict")
class StripsSessionIds(SoundChats):
    """Does not declare that it does."""

    def key(self, scope):
        return json.dumps([*scope[:-1], scope[-1][0], scope[-1][1].strip()])


@defect("conversation.lookalike-scopes", "strict")
class FoldsUserIds(SoundChats):
    """One column ignores case."""

    def key(self, scope):
        return json.dumps([[kind, id.lower() if kind == "user" else id] for kind, id in scope])


@defect("conversation.lookalike-scopes", "strict")
class JoinsIdsWithColons(SoundChats):
    """An id may hold one."""

    traits = {"kinds": ["user", "session"]}

    def key(self, scope):
        return ":".join(id for _, id in scope)


@defect("conversation.lookalike-scopes", "strict")
class ClearsByPattern(SoundChats):
    """Deletes the keys that match its id."""

    def clear_messages(self, scope):
        for key, chat in self.chats.items():
            if fnmatchcase(json.loads(key)[-1][1], scope[-1][1]) and json.loads(key)[:-1] == scope[:-1]:
                chat.clear()


@defect("conversation.lookalike-scopes", "strict")
class SharesKeysWithItsBookkeeping(SoundChats):
    """Has the keys ID and ID:messages, and a clear deletes both."""

    traits = {"kinds": ["session"]}

    def clear_messages(self, scope):
        super().clear_messages(scope)
        super().clear_messages([["session", scope[0][1].removesuffix(":messages")]])


@defect("conversation.pop-removes-last")
class PopsTheOldest(SoundChats):
    """Takes from the wrong end."""

    def pop_message(self, scope):
        return self.chat(scope).pop(0) if self.chat(scope) else None


@defect("conversation.pop-removes-last")
class PopsEveryEqualMessage(SoundChats):
    """Deletes by value."""

    def pop_message(self, scope):
        last = super().pop_message(scope)
        self.chat(scope)[:] = [message for message in self.chat(scope) if message != last]
        return last


@defect("conversation.pop-removes-last")
class PopsTheNewestOfAnyConversation(SoundChats):
    """Its query has no scope."""

    def pop_message(self, scope):
        chats = [chat for chat in self.chats.values() if chat]
        return max(chats, key=lambda chat: chat[-1]["timestamp"]).pop() if chats else None


@defect("conversation.pop-removes-last")
class PopFailsWhenEmpty(SoundChats):
    """Raises where it should return null."""

    def pop_message(self, scope):
        return self.chat(scope).pop()


@defect("conversation.clear-empties-one")
class ClearsEverybody(SoundChats):
    """Its delete has no scope."""

    def clear_messages(self, scope):
        self.chats.clear()


@defect("conversation.clear-empties-one")
class ClearLeavesOrphans(SoundChats):
    """Deletes the session's row. Its messages are back once there is a new one."""

    def clear_messages(self, scope):
        self.chats[f"orphans of {scope}"] = self.chats.pop(self.key(scope), [])

    def append_messages(self, scope, messages):
        super().append_messages(scope, self.chats.pop(f"orphans of {scope}", []) + messages)


@defect("conversation.survives-reopening", "strict")
class SavesNoMessages(SoundChats):
    """Saves each session, and none of what is in it."""

    def close(self):
        self.save({key: [] for key in self.chats})


@defect("conversation.survives-reopening", "strict")
class SavesOnlyWhatHasMessages(SoundChats):
    """A conversation that was emptied keeps its old file."""

    def close(self):
        self.save(self.load() | {key: chat for key, chat in self.chats.items() if chat})


@defect("conversation.survives-reopening", "strict")
class CountsFromZeroAgain(SoundChats):
    """Positions start again, so new messages sort first."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.added = {}

    def append_messages(self, scope, messages):
        at = self.added.get(self.key(scope), 0)
        self.chat(scope)[at:at] = messages
        self.added[self.key(scope)] = at + len(messages)


@defect("conversation.any-history", "strict")
class LimitsByBytesToo(SoundChats):
    """A read with a limit stops at 4,000 letters that are not ASCII."""

    def read_messages(self, scope, limit):
        last = super().read_messages(scope, limit)
        size = sum(letter > "\x7f" for letter in json.dumps(last, ensure_ascii=False)) if limit else 0
        return last[1:] if size > 4000 else last


@defect("conversation.pop-removes-last")
class CachesByLength(SoundChats):
    """A pop and then an append leave the length as it was, and the cache with it."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.cache = {}

    def served(self, scope):
        if len(self.cache.get(self.key(scope), ())) != len(self.chat(scope)):
            self.cache[self.key(scope)] = list(self.chat(scope))
        return self.cache.get(self.key(scope), [])


@defect("conversation.upgrade", "strict")
class ReadsANewTable(SoundChats):
    """Finds nothing in what the old version wrote."""

    written_by = SoundChats

    def __init__(self, workdir):
        self.path = workdir / "chats-v2.json"
        self.chats = self.load()


@defect("conversation.upgrade", "strict")
class SpellsOddIdsAnew(SoundChats):
    """Misses each old conversation whose id is not ASCII."""

    written_by = SoundChats

    def key(self, scope):
        return json.dumps(scope, ensure_ascii=False)
