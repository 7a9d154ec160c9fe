"""Sessions with a planted fate. Each story writes a transcript while the real collector indexes it.

A story's name is its session id, and its docstring says what an audit should find. No row is ever
written by hand: the stores hold what the collector made of the file.
"""

import json
import shutil
from datetime import UTC, datetime, timedelta

from tests.support.legacy_service import PROJECT

START = datetime(2025, 3, 4, 9, tzinfo=UTC)


class Session:
    def __init__(self, service, name):
        self.service = service
        self.name = name
        self.path = service.path(name)
        self._lines = 0

    def line(self, kind, content):
        self._lines += 1
        stamp = (START + timedelta(seconds=self._lines)).strftime("%Y-%m-%dT%H:%M:%SZ")
        record = {
            "type": kind,
            "uuid": f"m{self._lines}",
            "timestamp": stamp,
            "message": {"content": content},
        }
        return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"

    def write(self, data):
        self.service.append(self.name, data)

    def user(self, text):
        self.write(self.line("user", text))

    def assistant(self, text):
        self.write(self.line("assistant", [{"type": "text", "text": text}]))

    def tool_call(self, name):
        self.write(self.line("assistant", [{"type": "tool_use", "name": name, "input": {}}]))

    def tool_result(self):
        self.write(self.line("user", [{"type": "tool_result", "content": "ok"}]))

    def turns(self, *topics):
        for topic in topics:
            self.user(f"Please look at the {topic}.")
            self.assistant(f"I have checked the {topic}.")

    def collect(self):
        self.service.collect()


def intact(session):
    """Lossless. The line that the second pass discards is a tool result, so nothing is missing."""
    session.write(b'{"type":"summary","summary":"Fixing the build"}\n')
    session.user("Why is the build red? Ça casse depuis hier. 🙂")
    session.write(session.line("assistant", [{"type": "thinking", "thinking": "Read the log first."}]))
    session.tool_call("Bash")
    session.collect()
    session.tool_result()
    session.assistant("A test depends on the time zone.")
    session.turns("fix")
    session.collect()


def capped(session):
    """Lossless; the preview holds only the start of one answer."""
    session.user("List every step of the release.")
    session.assistant(" ".join(f"Step {number}: check it, then sign it off." for number in range(1, 21)))
    session.turns("changelog")
    session.collect()


def offset_gap(session):
    """Lossless; the second pass discards entry 4, a prompt, so the last vector row is renumbered."""
    session.turns("schema", "indexes")
    session.collect()
    session.turns("backups", "replicas")
    session.collect()


def trimmed_head(session):
    """Lossless; of 560 entries the preview keeps the last 500, and every vector row has shifted."""
    for module in range(28):
        session.user(f"Port module {module}.")
        for step in range(19):
            session.assistant(f"Step {module}.{step} done.")
    session.collect()


def uncollected_tail(session):
    """Lossless; entries 4 and 5 came after the last pass."""
    session.turns("invoices", "refunds")
    session.collect()
    session.turns("taxes")


def cleaned_up(session):
    """The file was deleted; a preview with one cut row is all that is left."""
    capped(session)
    session.path.unlink()


def evicted(session):
    """The file was deleted and Redis lost the session; two vector rows are left."""
    session.turns("roadmap", "budget")
    session.collect()
    session.path.unlink()
    session.service.forget_in_redis(session.name)


def vanished(session):
    """The collector listed the session, found no entry in it, and the file was deleted."""
    session.tool_result()
    session.collect()
    session.path.unlink()


def truncated(session):
    """Not lossless: the file lost its last turn after it was indexed."""
    session.turns("logs", "metrics", "alerts")
    session.collect()
    session.path.write_bytes(b"".join(session.path.read_bytes().splitlines(keepends=True)[:4]))


def torn(session):
    """Not lossless: half a record and the next append share a line."""
    session.turns("queue")
    session.write(session.line("user", "This prompt was cut off by a crash.")[:60])
    session.turns("workers", "retries")
    session.collect()


def blanked(session):
    """Not lossless: a message was overwritten after it was indexed."""
    session.turns("contract", "pricing")
    session.collect()
    data = session.path.read_bytes()
    session.path.write_bytes(data.replace(b"I have checked the contract.", b"[removed]".ljust(28)))


def emptied(session):
    """Not lossless: an empty file stands beside a full preview."""
    session.turns("cache")
    session.collect()
    session.path.write_bytes(b"")


def replaced(session):
    """Not lossless: another conversation took the file's place, so no preview row can be placed."""
    session.turns("login")
    session.collect()
    session.path.unlink()
    session.turns("signup", "logout")


def replayed(session):
    """Lossless; old lines were appended again with their uuids, and a prompt repeats."""
    for step in ("first", "second"):
        session.user("continue")
        session.assistant(f"The {step} half is done.")
    session.write(session.path.read_bytes())
    session.collect()


def half_written(session):
    """Lossless; a pass met half of entry 2, and the next pass discarded the other half."""
    session.turns("parser")
    line = session.line("user", "And the lexer?")
    session.write(line[:40])
    session.collect()
    session.write(line[40:])
    session.assistant("The lexer is fine.")
    session.collect()


def never_collected(session):
    """Lossless, on the file's word alone: no store knows the session."""
    session.turns("notes")


DEMO = (intact, capped, offset_gap, trimmed_head, uncollected_tail, cleaned_up, evicted, vanished, truncated)
MISHAPS = (torn, blanked, emptied, replaced, replayed, half_written, never_collected)


def play(stories, service, projects):
    """Runs the stories, and leaves the files that survive in the folder `projects`."""
    (projects / PROJECT).mkdir(parents=True, exist_ok=True)
    for story in stories:
        session = Session(service, story.__name__.replace("_", "-"))
        story(session)
        if session.path.exists():  # out of the collector's sight, or the next story's passes would see it
            shutil.move(session.path, projects / PROJECT / session.path.name)
