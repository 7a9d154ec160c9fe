"""Sound conversation stores, from which the broken ones each depart in one way."""

import fcntl
import json
from contextlib import contextmanager


class SoundChats:
    """Lists in memory, which are saved on closing."""

    traits = {}

    def __init__(self, workdir):
        self.path = workdir / "chats.json"
        self.chats = self.load()

    def load(self):
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def save(self, chats):
        self.path.write_text(json.dumps(chats))

    def key(self, scope):
        return json.dumps(scope)

    def chat(self, scope):
        return self.chats.setdefault(self.key(scope), [])

    def stored(self, message):
        return message

    def served(self, scope):
        return self.chat(scope)

    def append_messages(self, scope, messages):
        self.chat(scope).extend([self.stored(message) for message in messages])

    def read_messages(self, scope, limit):
        return self.served(scope)[::-1][:limit][::-1]

    def pop_message(self, scope):
        return self.chat(scope).pop() if self.chat(scope) else None

    def clear_messages(self, scope):
        self.chat(scope).clear()

    def close(self):
        self.save(self.chats)


class SharedChats(SoundChats):
    """Loads and replaces one file for each change, under a lock."""

    traits = {"threads": True, "processes": True, "crashes": True}

    @contextmanager
    def lock(self):
        with self.path.with_suffix(".lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def save(self, chats):
        self.path.with_suffix(".draft").write_text(json.dumps(chats))
        self.path.with_suffix(".draft").replace(self.path)

    def change(self, scope, edit):
        with self.lock():
            chats = self.load()
            result = edit(chats.setdefault(self.key(scope), []))
            self.save(chats)
            return result

    def served(self, scope):
        return self.load().get(self.key(scope), [])

    def append_messages(self, scope, messages):
        self.change(scope, lambda chat: chat.extend(messages))

    def pop_message(self, scope):
        return self.change(scope, lambda chat: chat.pop() if chat else None)

    def clear_messages(self, scope):
        self.change(scope, list.clear)

    def close(self):
        pass
