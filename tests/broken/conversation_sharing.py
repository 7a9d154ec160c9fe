"""Conversation stores that break a promise about threads, processes or crashes."""

import json
import threading

from tests.broken import defect
from tests.broken.conversation_base import SharedChats, SoundChats


@defect("conversation.overlapping-calls", "strict")
class AppendsWithoutALock(SoundChats):
    """Reads the list, and stores a longer one."""

    traits = {"threads": True}

    def append_messages(self, scope, messages):
        self.put(scope, self.chat(scope) + messages)

    def put(self, scope, chat):
        self.chats[self.key(scope)] = chat


@defect("conversation.overlapping-calls", "strict")
class InterleavesAppends(SharedChats):
    """Locks for each message, and does not declare it."""

    def append_messages(self, scope, messages):
        for message in messages:
            super().append_messages(scope, [message])


@defect("conversation.overlapping-calls", "strict")
class ReadsThenDeletes(SharedChats):
    """Two pops read the same last message."""

    def pop_message(self, scope):
        last = self.read_messages(scope, 1)
        self.change(scope, lambda chat: last and last[0] in chat and chat.remove(last[0]))
        return last[0] if last else None


@defect("conversation.overlapping-calls", "strict")
class LosingPopFindsNothing(SharedChats):
    """A pop whose message another took says that there is none."""

    def pop_message(self, scope):
        last = self.read_messages(scope, 1)
        return self.change(scope, lambda chat: chat.pop() if last and chat[-1:] == last else None)


@defect("conversation.several-processes", "strict")
class LocksOnlyItsThreads(SharedChats):
    """Its lock is in the process."""

    threads_lock = threading.Lock()

    def lock(self):
        return self.threads_lock


@defect("conversation.several-processes", "strict")
class ReadsFromItsOwnCopy(SharedChats):
    """Sees what others did only after a change of its own."""

    def save(self, chats):
        super().save(chats)
        self.chats = chats

    def served(self, scope):
        return self.chat(scope)


@defect("conversation.killed-between-calls", "strict")
class SavesOnClosing(SoundChats):
    """Nothing is on disk before that."""

    traits = {"crashes": True}


@defect("conversation.killed-between-calls", "strict")
class CommitsAPopLater(SoundChats):
    """Only an append, a clear or closing saves."""

    traits = {"crashes": True}

    def append_messages(self, scope, messages):
        super().append_messages(scope, messages)
        self.close()

    def clear_messages(self, scope):
        super().clear_messages(scope)
        self.close()


@defect("conversation.killed-during-a-call", "strict")
class SavesOverItsOnlyCopy(SharedChats):
    """A kill leaves a cut file."""

    def save(self, chats):
        with self.path.open("w") as file:
            json.dump(chats, file)


@defect("conversation.killed-during-a-call", "strict")
class CommitsEachMessage(SharedChats):
    """A kill leaves half of an append, which it does not declare."""

    def append_messages(self, scope, messages):
        for message in messages:
            super().append_messages(scope, [message])
