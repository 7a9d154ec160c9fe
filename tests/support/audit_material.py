"""Small transcripts, rows and observations for the tests of the reference audit."""

import json
from contextlib import contextmanager

import pytest

from memconform.source_audit import Refused


def user(uuid, content=None, **fields):
    """A user line. Like every line and row here, its text defaults to one made from its uuid."""
    content = f"text {uuid}" if content is None else content
    return {"type": "user", "uuid": uuid, "message": {"content": content}} | fields


def assistant(uuid, *blocks, **fields):
    blocks = [text(block) if isinstance(block, str) else block for block in blocks or [f"text {uuid}"]]
    return {"type": "assistant", "uuid": uuid, "message": {"content": blocks}} | fields


def summary(content):
    return {"type": "summary", "summary": content}


def text(content):
    return {"type": "text", "text": content}


def tool(name):
    return {"type": "tool_use", "name": name}


def raw(*lines):
    """A transcript. A string is the uuid of a user line, and bytes are a line as it stands."""
    lines = [user(line) if isinstance(line, str) else line for line in lines]
    return b"".join(
        (line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n" for line in lines
    )


def chain(*lines, session="s", parent=None):
    """The lines as Claude Code links them, each the child of the last unless it names a parent itself."""
    linked = []
    for line in lines:
        line = user(line) if isinstance(line, str) else line
        linked.append({"parentUuid": parent, "sessionId": session, "timestamp": f"at {line['uuid']}"} | line)
        parent = line["uuid"]
    return linked


def row(uuid, content=None):
    content = f"text {uuid}" if content is None else content
    return {"entry_type": "user", "timestamp": "", "content": content, "tool_names": [], "uuid": uuid}


def rows(*uuids):
    return [row(uuid) for uuid in uuids]


def chunk(index, content="User: text a\n", timestamp=""):
    return {"chunk_idx": index, "timestamp": timestamp, "text_preview": content}


def seen(source="s", **material):
    return {"source": source, **material}


def ranges(classification):
    return [(gap["start"], gap["end"], gap["cause"]) for gap in classification["preview"]["missing_ranges"]]


def write_list(folder, *observations, name="observations.json"):
    """A list of observations on disk, with each raw that is bytes in a file beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    listed = []
    for index, observation in enumerate(observations):
        if isinstance(observation.get("raw"), bytes):
            (folder / f"{name}.{index}.jsonl").write_bytes(observation["raw"])
            observation = observation | {"raw": f"{name}.{index}.jsonl"}
        listed.append(observation)
    (folder / name).write_text(json.dumps(listed, indent=1))
    return folder / name


@contextmanager
def refused(error_class, match=None):
    with pytest.raises(Refused, match=match) as caught:
        yield caught
    assert caught.value.error_class == error_class
