"""Codex CLI's and Gemini CLI's sessions, and files that nobody known wrote, from the scan to the verdict."""

import json

import pytest
import zstandard

from tests.memconform.imports.material import answers, faults
from tests.support.audit_material import raw, user
from tests.support.rows import run, saved

ROLLOUT = "sessions/2026/01/05/rollout-2026-01-05T10-00-00-0199.jsonl"
CHAT = "tmp/shop/chats/session-2026-01-05T10-00-ab12cd34.json"


def line(kind, second, **payload):
    return {"timestamp": f"2026-01-05T10:00:{second:02}.000Z", "type": kind, "payload": payload}


def said(second, role, *texts):
    content = [
        {"type": "output_text" if role == "assistant" else "input_text", "text": text} for text in texts
    ]
    return line("response_item", second, type="message", role=role, content=content)


CODEX = [
    line("session_meta", 0, id="0199", cwd="/srv/shop"),
    said(0, "developer", "be brief"),
    said(1, "user", "list", "the files"),
    line("event_msg", 1, type="user_message", message="list the files"),
    line("response_item", 2, type="reasoning", summary=[]),
    line("response_item", 2, type="function_call", name="shell", arguments="{}", call_id="c"),
    line("response_item", 3, type="function_call_output", call_id="c", output="a.txt"),
    line("response_item", 3, type="web_search_call", status="completed"),
    line("event_msg", 4, type="agent_message", message="one file"),
    said(4, "assistant", "one file"),
    line("compacted", 5, message="we listed files", replacement_history=[]),
]
CODEX_ROWS = [
    ("system", "be brief", []),
    ("user", "list\nthe files", []),
    ("assistant", "", ["shell"]),
    ("assistant", "", ["web_search"]),
    ("assistant", "one file", []),
    ("summary", "we listed files", []),
]
EARLY_CODEX = [
    {"id": "0199", "timestamp": "2025-08-05T10:00:00Z", "instructions": None},
    {"record_type": "state"},
    *(each["payload"] for each in CODEX if each["type"] == "response_item"),
]


def message(id, kind, content, **fields):
    return {"id": id, "timestamp": f"2026-01-05T10:00:0{id[1]}Z", "type": kind, "content": content} | fields


HEADER = {"sessionId": "ab12cd34", "projectHash": "f00"}
MESSAGES = [
    message("m1", "user", [{"text": "list "}, {"text": "the files"}]),
    message("m2", "gemini", "", toolCalls=[{"id": "c", "name": "ls", "result": "a.txt"}]),
    message("m3", "user", [{"functionResponse": {"id": "c"}}]),
    message("m4", "gemini", [{"text": "hmm", "thought": True}, {"text": "one file"}]),
    message("m5", "info", "the model changed"),
]
GEMINI = [
    HEADER,
    MESSAGES[0],
    message("m2", "gemini", "let me"),
    {"$set": {"lastUpdated": "2026-01-05T10:00:02Z"}},
    MESSAGES[1],
    {"$set": {"messages": MESSAGES[:4]}},
    {"$rewindTo": "m4"},
    MESSAGES[4],
]
GEMINI_ROWS = [
    ("user", "list the files", []),
    ("assistant", "", ["ls"]),
    ("assistant", "one file", []),
    ("system", "the model changed", []),
]


def document(messages, **layout):
    return json.dumps(HEADER | {"messages": messages}, **layout).encode()


class History:
    def __init__(self, folder):
        self.folder, self.state = folder, folder / "state.json"

    def write(self, name, content, under="t"):
        (path := self.folder / under / name).parent.mkdir(parents=True, exist_ok=True)
        saved(path, content)
        return self.folder / under

    def scan(self, name, content):
        return run("audit", "scan", self.state, "--transcripts", self.write(name, content), "--jobs", 1)

    def export(self):
        (output := self.folder / "export.jsonl").unlink(missing_ok=True)
        ran = run("audit", "export", self.state, "--transcripts", self.folder / "t", "--output", output)
        return ran, [json.loads(row) for row in output.read_bytes().splitlines()]

    def verify(self, imported, *options):
        if isinstance(imported, list):
            imported = saved(self.folder / "imported.jsonl", imported)
        return run("audit", "verify", self.state, imported, *options, "--json", "-")

    def is_certified(self):
        return run("audit", "certify", self.state, "--all").code == 0


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (ROLLOUT, raw(*CODEX), CODEX_ROWS),
        ("a/b/c/renamed.jsonl", raw(*CODEX), CODEX_ROWS),
        (
            f"{ROLLOUT}.zst",
            zstandard.compress(raw(*CODEX[:3])) + zstandard.compress(raw(*CODEX[3:])),
            CODEX_ROWS,
        ),
        (ROLLOUT, raw(*EARLY_CODEX), CODEX_ROWS[:-1]),
        (f"{CHAT}l", raw(*GEMINI), GEMINI_ROWS),
        (CHAT, document(MESSAGES, indent=2), GEMINI_ROWS),
        ("renamed.json", document(MESSAGES), GEMINI_ROWS),
    ],
    ids=["codex", "renamed", "packed", "early codex", "gemini", "gemini's document", "on one line"],
)
def test_every_message_is_exported_and_verified(history, name, content, expected):
    history.write("tmp/shop/logs.json", b'[{"sessionId": "ab12cd34"}]')
    assert history.scan(name, content).code == 0 and history.is_certified()
    _, rows = history.export()
    assert [(row["type"], row["text"], row["tools"]) for row in rows] == expected
    assert faults(history.verify(rows)) == faults(history.verify(history.folder / "t")) == []
    source = rows[0]["source"]
    assert faults(history.verify(rows[:2] + rows[3:])) == [("absent", source, 2)]
    assert faults(history.verify([rows[0] | {"position": 9}, *rows[1:]])) == [("out_of_order", source, 0)]
    assert faults(history.verify([*rows, rows[2] | {"position": 9}])) == [("doubled", source, 2)]


def test_a_document_is_compared_by_its_messages(history):
    history.scan(CHAT, document(MESSAGES, indent=2))

    def found(content):
        return [kind for kind, _, _ in faults(history.verify(history.write(CHAT, content, "copy")))]

    assert found(document(MESSAGES, sort_keys=True)) == found(document(MESSAGES, indent=8)) == []
    assert found(document(MESSAGES, indent=2).replace(b"a.txt", b"")) == ["changed_line"]
    assert found(document(MESSAGES[:2] + MESSAGES[3:])) == ["absent_line"]


def test_a_gemini_session_keeps_its_certificate_as_it_goes_on(history):
    history.scan(CHAT, document([MESSAGES[0], GEMINI[2]], indent=40))
    for end in range(3, len(GEMINI) + 1):
        history.scan(f"{CHAT}l", raw(*GEMINI[:end]))
        assert history.is_certified()
    ran, rows = history.export()
    assert ran.code == 0 and len(rows) == len(GEMINI_ROWS)


def test_a_rollout_that_is_rewritten_without_a_reply_is_not_exported(history):
    history.scan(ROLLOUT, raw(*CODEX))
    history.scan(ROLLOUT, raw(*CODEX[:8], *CODEX[10:], said(6, "user", "x" * 900)))
    assert history.export()[0].code == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [(f"{ROLLOUT}.zst", zstandard.compress(raw(*CODEX))[:-5]), (f"{ROLLOUT}.zst", b"junk")],
)
def test_a_damaged_packed_file_is_an_error(history, name, content):
    ran = history.scan(name, content)
    assert ran.code == 2 and "not a whole zstd file" in ran.err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p/odd.jsonl", raw({"role": "user", "content": "hello"}, {"role": "assistant", "content": "hi"})),
        ("p/odd.jsonl", raw({"type": "user", "sessionId": "odd", "message": {"parts": [{"text": "hello"}]}})),
        ("p/odd.jsonl", raw({"type": "message", "sessionId": "odd", "message": {"content": "hello"}})),
        ("p/odd.jsonl", raw([{"role": "user", "content": "hello"}])),
        ("p/deep/er/odd.jsonl", raw({"role": "user", "content": "hello"})),
        ("odd.jsonl", raw({"role": "user", "content": "hello"})),
        ("p/odd.jsonl", raw(CODEX[0], CODEX[3])),
        ("p/odd.jsonl", b"user: hello\n"),
        (CHAT, document(MESSAGES, indent=2)[:-9]),
    ],
)
def test_a_file_of_no_known_provider_leads_to_no_green_import(history, name, content):
    history.write("p/known.jsonl", raw("a"))
    history.scan(name, content)
    _, rows = history.export()
    for imported in (rows, history.folder / "t"):
        ran = history.verify(imported)
        assert answers(ran) == [""] and "No message could be read in 1 source" in ran.err
    assert faults(history.verify(rows, "--ignore-source", name.rpartition("/")[2].partition(".")[0])) == []


@pytest.mark.parametrize(
    "content",
    [
        raw("a", {"type": "model", "message": {"content": "hi"}}),
        raw("a", user("b", [{"type": "input_text", "text": "hi"}])),
        raw(*CODEX[:9]),
        raw(*CODEX, line("response_item", 6, type="spoken", transcript="hi")),
        raw(*GEMINI, message("m6", "oracle", "hi")),
    ],
    ids=["another type", "another block", "a reply only on the screen", "another item", "another speaker"],
)
def test_a_message_in_an_unknown_shape_is_a_question(history, content):
    history.scan("p/s.jsonl", content)
    assert answers(history.verify(history.export()[1])) == ["--ignore unread-lines"]
    assert faults(history.verify(history.folder / "t")) == []


def test_a_file_of_bookkeeping_alone_needs_no_question(history):
    history.write(
        "p/idle.jsonl", raw({"type": "file-history-snapshot"}, {"type": "mode", "sessionId": "idle"})
    )
    history.write(ROLLOUT, raw(CODEX[0]))
    history.write(f"{CHAT}l", raw(HEADER))
    history.scan("p/known.jsonl", raw("a"))
    assert faults(history.verify(history.export()[1])) == []
