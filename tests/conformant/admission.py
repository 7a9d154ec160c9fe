"""Admission and the bridge, with each open point decided the other way from the reference."""

import math

US = "\x1f"
LAYERS = ("semantic", "episodic", "procedural", "prospective", "working")


class Excluded(Exception):
    pass


class CoreAdmission:
    """Keeps the core rows only: it raises on junk, and admits rows that legacy served to nobody."""

    def scope_of(self, path, tenant):
        if not (path is None or isinstance(path, str)):
            raise Excluded("path type")
        root = ["tenant", "" if tenant is None else str(tenant)]
        parts = path.split(US) if path and path.strip() else root
        if len(parts) % 2 or not all(part.strip(" ") if path else part.strip() for part in parts):
            raise Excluded("scope")
        if US in parts[1] or not parts[1].strip() or len(set(parts[::2])) < len(parts) / 2:
            raise Excluded("scope")
        return [parts[at : at + 2] for at in range(0, len(parts), 2)]

    def importance_of(self, entry):
        return entry.get("importance", 5)

    def record_of(self, entry):
        metadata = entry.get("metadata") or {}
        scope = self.scope_of(metadata.get("scope_path"), entry.get("tenant_id"))
        if entry.get("layer", "semantic") not in LAYERS:
            raise Excluded("?")
        importance = self.importance_of(entry)
        if not 1 <= importance <= 10:
            raise Excluded("importance")
        record_id = metadata.get("record_id")
        return {
            "record_id": str(entry.get("id", "anonymous") if record_id is None else record_id),
            "layer": entry.get("layer", "semantic"),
            "text": str(entry.get("content")),
            "scope": tuple(map(tuple, scope)),
            "salience": math.log10(importance),
            "origin": metadata.get("origin") or "",
            "admitted_by": type(self).__name__,
        }

    def name_of(self, entry):
        return (entry.get("metadata") or {}).get("record_id") or entry.get("id") or "<unidentified>"

    def admit(self, entries):
        admitted, excluded = [], []
        while entries:  # the contract does not protect this list
            entry = entries.pop()
            try:
                admitted.insert(0, self.record_of(entry))
            except Excluded as reason:
                excluded.append({"id": self.name_of(entry), "reason": str(reason)})
        return {"admitted": admitted, "excluded": excluded}

    def to_legacy(self, record):
        path = US.join(part for level in record["scope"] for part in level)
        return {
            "id": "new",
            "content": record["text"],
            "layer": record["layer"],
            "importance": 10 ** record["salience"],
            "metadata": {"scope_path": path, "record_id": record["record_id"], "origin": record["origin"]},
        }

    async def recall_legacy(self, scope, entries, limit):
        found = []
        for position, entry in enumerate(entries):
            for record in self.admit([entry])["admitted"]:
                if [list(level) for level in record["scope"]] == scope[: len(record["scope"])]:
                    score = entry.get("score")
                    found.append((-math.inf if score is None else -score, position, record))
        return [record for _, _, record in sorted(found)[:limit]]


class StrictAdmission(CoreAdmission):
    def scope_of(self, path, tenant):
        if isinstance(path, str) and path and not path.strip():
            raise Excluded("blank path")
        scope = super().scope_of(path, tenant)
        if tenant is not None and str(tenant).strip() and str(tenant) != scope[0][1]:
            raise Excluded("root")
        return scope

    def importance_of(self, entry):
        importance = entry.get("importance")
        return importance if isinstance(importance, int | float) and math.isfinite(importance) else 5

    def record_of(self, entry):
        if entry is None or not isinstance(entry.get("metadata") or {}, dict):
            raise Excluded("junk")
        return super().record_of(entry)

    def name_of(self, entry):
        entry = entry or {}
        return super().name_of(entry if isinstance(entry.get("metadata"), dict) else {"id": entry.get("id")})
