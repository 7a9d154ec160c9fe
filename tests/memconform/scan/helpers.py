import json

from memconform.source_audit import audit_source


def lines(*texts):
    """A transcript of prompts, each with its text as its uuid."""
    records = ({"type": "user", "uuid": text, "message": {"content": text}} for text in texts)
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def by_source(scan):
    return {observation["source"]: observation for observation in scan.observations}


def classified(scan, source):
    return audit_source(by_source(scan)[source])
