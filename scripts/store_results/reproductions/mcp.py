import json
import os
import subprocess
from pathlib import Path


def at_once(tool, *calls):
    """Start a server on the current folder's file, send it all the calls, and give their results."""
    server = Path(os.environ["ENVIRONMENTS"], "npm/node_modules/@modelcontextprotocol/server-memory")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "x", "version": "1"}}
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        *(
            {"id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
            for id, arguments in enumerate(calls, 1)
        ),
    ]
    done = subprocess.run(
        ["node", server / "dist/index.js"],
        input="".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages),
        env=os.environ | {"MEMORY_FILE_PATH": str(Path("memory.jsonl").resolve())},
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    replies = map(json.loads, done.stdout.splitlines())
    return [reply["result"]["structuredContent"] for reply in replies if reply.get("id")]


def entity(name):
    return {"entities": [{"name": name, "entityType": "note", "observations": []}]}


def lost_writes():
    assert len(at_once("create_entities", entity("a"), entity("b"))) == 2
    assert len(at_once("read_graph", {})[0]["entities"]) == 1
