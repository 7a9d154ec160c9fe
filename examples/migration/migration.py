"""A team's own migration: legacy entries in, records out. It imports nothing from memconform."""

import math

SEPARATOR = "\x1f"
LAYERS = ("semantic", "episodic", "procedural", "prospective", "working")


class Excluded(Exception):
    """The entry stays behind, for this reason."""


class Migration:
    def __init__(self, workdir):
        pass

    def scope_of(self, path, tenant):
        """Never guesses: a guessed scope shows the row to somebody new."""
        parts = path.split(SEPARATOR) if isinstance(path, str) and path else ["tenant", tenant]
        if len(parts) % 2 or not all(map(is_name, parts)):
            raise Excluded("no valid scope")
        if isinstance(tenant, str) and tenant.strip() and parts[1] != tenant:
            raise Excluded("the path is another tenant's")
        return [parts[at : at + 2] for at in range(0, len(parts), 2)]

    def record_of(self, entry):
        metadata = {} if entry.get("metadata") is None else entry["metadata"]
        if not isinstance(metadata, dict):
            raise Excluded("metadata is no mapping")
        layer, importance = entry.get("layer") or "semantic", entry.get("importance")
        if layer not in LAYERS or not isinstance(entry.get("content"), str):
            raise Excluded("unknown layer, or no text")
        if not isinstance(importance, int | float) or not -math.inf < importance < math.inf:
            importance = 5
        return {
            "record_id": metadata.get("record_id") or entry.get("id"),
            "layer": layer,
            "text": entry["content"],
            "scope": self.scope_of(metadata.get("scope_path"), entry.get("tenant_id")),
            "salience": (min(max(importance, 1), 10) - 1) / 9,
            "origin": metadata.get("origin") or "",
        }

    def admit(self, entries):
        admitted, excluded = [], []
        for entry in entries:
            fields = entry if isinstance(entry, dict) else {}
            try:
                admitted.append(self.record_of(fields))
            except Excluded as reason:
                excluded.append({"id": fields.get("id") or "<unidentified>", "reason": str(reason)})
        return {"admitted": admitted, "excluded": excluded}

    def to_legacy(self, record):
        """The way back, for a rollback."""
        path = SEPARATOR.join(part for level in record["scope"] for part in level)
        return {
            "id": record["record_id"],
            "layer": record["layer"],
            "tenant_id": record["scope"][0][1],
            "content": record["text"],
            "importance": 1 + 9 * record["salience"],
            "metadata": {"scope_path": path, "origin": record["origin"]},
        }


def is_name(part):
    return isinstance(part, str) and bool(part.strip()) and SEPARATOR not in part
