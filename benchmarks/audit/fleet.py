"""Generated sessions with the shape of real Claude Code transcripts.

A line has 3 KB on average. Tool results are 84% of user lines and 58% of the bytes, 9% of assistant lines
only think, half of the bytes are in lines that are not all ASCII, and rows take 5% as many bytes as raws.
"""

import json
import random
import string
from base64 import b64encode
from dataclasses import dataclass
from itertools import count
from uuid import UUID

# Kind of line -> its share of the lines, and the mean length of its text.
MIX = {
    "prompt": (0.06, 350),
    "image": (0.001, 300_000),
    "tool_result": (0.325, 2250),
    "reply": (0.21, 120),
    "tool_use": (0.325, 680),
    "thinking": (0.053, 1000),
    "progress": (0.028, 100),
}
MEAN_LINES = 47
LOST_TO_THE_COLLECTOR = 0.2
POOL = 4000
MARK = "@@"  # where a line's own uuid goes, which also makes its text unique


@dataclass(frozen=True)
class Template:
    line: bytes
    role: str | None  # None if the line is no entry
    text: str
    tools: list[str]


class Fleet:
    def __init__(self):
        self._random = rng = random.Random(0)
        self._words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(3000)]
        self._pool = [
            self._template(kind, length)
            for kind, (share, length) in MIX.items()
            for _ in range(round(share * POOL))
        ]
        self._call = next(template for template in self._pool if template.tools)
        self._serial = count()

    def session(self, name, lines=None):
        """The bytes of a raw, and its observation without `raw`."""
        rng = self._random
        raw, rows, parent = [], [], b"null"
        templates = rng.choices(self._pool, k=lines or round(rng.expovariate(1 / MEAN_LINES)))
        # Every tool result answers one call, with which the session opens.
        for template in [self._call, *templates[1:]] if templates else ():
            uuid = str(UUID(int=rng.getrandbits(128)))
            time = f"2026-01-01T00:00:00.{next(self._serial):09}Z"
            line = template.line.replace(MARK.encode(), uuid.encode()).replace(b"@time", time.encode())
            raw.append(line.replace(b'"@parent"', parent).replace(b"@session", name.encode()))
            parent = b'"%s"' % uuid.encode()
            if template.role and rng.random() > LOST_TO_THE_COLLECTOR:
                content = template.text.replace(MARK, uuid)[:500]
                row = {"entry_type": template.role, "timestamp": time, "content": content}
                rows.append(row | {"tool_names": template.tools, "uuid": uuid})
        content, rows = b"".join(raw), rows[-500:]
        return content, {
            "source": name,
            "preview": rows,
            "vectors": chunks(rows),
            "collected_bytes": len(content),
        }

    def write(self, folder, size):
        """Write sessions of `size` bytes in all, and return the path of their list."""
        (folder / "raw").mkdir(parents=True)
        observations = []
        while size > 0:
            name = f"session-{len(observations):06}"
            content, observation = self.session(name)
            size -= (folder / "raw" / f"{name}.jsonl").write_bytes(content)
            observations.append(observation | {"raw": f"raw/{name}.jsonl"})
        (folder / "observations.json").write_text(json.dumps(observations, separators=(",", ":")))
        return folder / "observations.json"

    def _text(self, mean, *, numbered=False):
        rng = self._random
        length, lines = int(mean * rng.lognormvariate(-0.6, 1.1)), []
        while length > 0:
            line = " ".join(rng.choices(self._words, k=rng.randint(2, 12)))
            line = f'{line} = "{rng.choice(self._words)}"' if rng.random() < 0.25 else line
            # The Read tool numbers lines with an arrow, which is where most non-ASCII bytes come from.
            lines.append(f"{len(lines) + 1:6}→{line}" if numbered and len(lines) % 2 == 0 else line)
            length -= len(lines[-1]) + 1
        return "\n".join(lines) + (" ✓" if rng.random() < 0.15 else "")

    def _template(self, kind, length):
        rng = self._random
        role, text, tools, extra = "assistant", "", [], {}
        if kind == "prompt":
            role, content = "user", (text := f"{MARK} {self._text(length)}")
        elif kind == "image":
            image = {"type": "base64", "data": b64encode(rng.randbytes(length * 3 // 4)).decode()}
            role, content = "user", [{"type": "image", "source": image}]
        elif kind == "tool_result":
            output = self._text(length, numbered=rng.random() < 0.8)
            role, content = "user", [{"tool_use_id": "toolu_01", "type": "tool_result", "content": output}]
            file = {"filePath": "/home/dev/app/main.py", "content": output.replace("→", ""), "numLines": 80}
            extra = {"toolUseResult": {"type": "text", "file": file | {"startLine": 1, "totalLines": 80}}}
        elif kind == "reply":
            content = [{"type": "text", "text": (text := f"{MARK} {self._text(length)}")}]
        elif kind == "tool_use":
            tools = [rng.choice(["Read", "Edit", "Bash", "Grep", "TodoWrite"])]
            arguments = {"file_path": "/home/dev/app/main.py", "new_string": self._text(length), "limit": 20}
            content = [{"type": "tool_use", "id": "toolu_01", "name": tools[0], "input": arguments}]
        elif kind == "thinking":
            content = [{"type": "thinking", "thinking": self._text(length), "signature": "s" * 200}]
        else:
            role, content = "progress", self._text(length)
        line = json.dumps(_line(role, content) | extra, ensure_ascii=False, separators=(",", ":"))
        return Template(line.encode() + b"\n", role if text or tools else None, text, tools)


def _line(role, content):
    message = {"role": role, "content": content}
    if role == "assistant":
        counts = ("input", "cache_creation_input", "cache_read_input", "output")
        usage = {f"{name}_tokens": 18103 for name in counts} | {"service_tier": "standard"}
        message = {"id": "msg_" + "0" * 24, "type": "message", "model": "a-model-20260101"} | message
        message |= {"stop_reason": None, "stop_sequence": None, "usage": usage}
    return {
        "parentUuid": "@parent",
        "isSidechain": False,
        "userType": "external",
        "cwd": "/home/dev/projects/some-application",
        "sessionId": "@session",
        "version": "2.0.55",
        "gitBranch": "main",
        "message": message,
        "requestId": "req_" + "0" * 24,
        "type": role,
        "uuid": MARK,
        "timestamp": "@time",
    }


def chunks(rows):
    """The vector rows that the legacy service makes of a preview."""
    turns = []
    for row in rows:
        if row["entry_type"] == "user" or not turns:
            turns.append([row["timestamp"] if row["entry_type"] == "user" else "", ""])
        turns[-1][1] += f"{row['entry_type'].title()}: {row['content']}\n"
        turns[-1][1] += f"Tools used: {', '.join(row['tool_names'])}\n" if row["tool_names"] else ""
    return [
        {"chunk_idx": index, "timestamp": time, "text_preview": text[:1000]}
        for index, (time, text) in enumerate(turns)
    ]
