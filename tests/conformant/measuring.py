"""Classifying one observation."""

import hashlib

from tests.conformant.transcripts import Reading, digest

CONFIDENCE = {"missing": "none", "vector_only": "fragment", "preview_only": "lossy", "full_raw": "lossless"}
DEFAULT_LIMITS = {"preview_chars": 500, "preview_entries": 500, "vector_chars": 1000}
_ROW_FIELDS = {"preview": {"uuid": str, "content": str}, "vectors": {"chunk_idx": int, "text_preview": str}}
_KEYS = {"source", "raw", "raw_sha256", "preview", "vectors", "collected_bytes"}


class Refusal(Exception):
    def __init__(self, error_class, detail):
        super().__init__(error_class, detail)
        self.error_class, self.detail = error_class, detail


class Measuring(Reading):
    """Core: every raw is lossless, and `collected_bytes` is ignored."""

    refuses_unknown_keys = True
    head_gap = "head_gap"

    def refusal(self, error_class, source):
        return Refusal(error_class, "no")

    def present(self, observation):
        return {key: value for key, value in observation.items() if value is not None and value != []}

    def are_rows(self, rows, fields):
        return isinstance(rows, list) and all(
            isinstance(row, dict) and all(type(row.get(name)) is kind for name, kind in fields.items())
            for row in rows
        )

    def raw_hash(self, raw):
        return hashlib.sha256(raw).hexdigest()

    def rows_hash(self, rows):
        return digest(rows)

    def checked(self, observation):
        """The observation without its absent fields."""
        seen = self.present(observation) if isinstance(observation, dict) else {}
        source, raw = seen.get("source"), seen.get("raw")
        if not (isinstance(source, str) and source):
            raise self.refusal("bad_source", None)
        if isinstance(raw, bytes) and "raw_sha256" in seen and seen["raw_sha256"] != self.raw_hash(raw):
            raise self.refusal("raw_hash_mismatch", source)
        rows_fit = all(self.are_rows(seen.get(store, []), fields) for store, fields in _ROW_FIELDS.items())
        unknown = self.refuses_unknown_keys and set(seen) - _KEYS
        if unknown or not rows_fit or not isinstance(raw, bytes | None):
            raise self.refusal("bad_source", source)
        return seen

    def class_of(self, seen):
        stores = {"raw": "full_raw", "preview": "preview_only", "vectors": "vector_only"}
        return next((name for store, name in stores.items() if store in seen), "missing")

    def classified(self, seen, limits):
        raw, preview, vectors = seen.get("raw"), seen.get("preview", []), seen.get("vectors", [])
        answer = {
            "source": seen["source"],
            "class": self.class_of(seen),
            "confidence": CONFIDENCE[self.class_of(seen)],
            "raw_sha256": None if raw is None else self.raw_hash(raw),
            "preview_sha256": self.rows_hash(preview) if preview else None,
            "vectors_sha256": self.rows_hash(vectors) if vectors else None,
        }
        if raw is None:
            return answer | self.without_raw(preview, vectors, limits)
        entries, unparsed = self.read(raw)
        return answer | {
            "raw": {"entries": len(entries), "turns": len(self.turns(entries)), "unparsed_lines": unparsed},
            "preview": self.preview_block(seen, entries, limits) if preview else None,
            "vectors": self.vectors_block(vectors, entries, limits) if vectors else None,
        }

    def without_raw(self, preview, vectors, limits):
        return {
            "preview": {
                "preview_entries": len(preview),
                "possibly_capped": sum(len(row["content"]) >= limits["preview_chars"] for row in preview),
                "possibly_trimmed": len(preview) >= limits["preview_entries"],
                "missing_ranges": "unknown",
            },
            "vectors": {"vector_rows": len(vectors), "preview_chars": limits["vector_chars"]},
        }

    def was_collected(self, entry, seen):
        return False

    def cause(self, at, entry, pairs, seen, limits):
        if not pairs:
            return "unplaced"
        if at < pairs[0][1]:
            return "trimmed_head" if len(seen["preview"]) >= limits["preview_entries"] else self.head_gap
        is_tail = at > pairs[-1][1] and not self.was_collected(entry, seen)
        return "uncollected_tail" if is_tail else "incremental_offset_gap"

    def is_capped(self, entry, cap):
        return len(entry.content) > cap

    def preview_block(self, seen, entries, limits):
        cap = limits["preview_chars"]
        rows = [(row["uuid"], row["content"]) for row in seen["preview"]]
        cut = [(entry.uuid, self.cut(entry.content, cap)) for entry in entries]
        pairs = self.align(rows, cut)
        faithful = [at for row, at in pairs if rows[row][1] == cut[at][1]]
        ranges = []
        for at in sorted(set(range(len(entries))) - {at for _, at in pairs}):
            cause = self.cause(at, entries[at], pairs, seen, limits)
            if ranges and (ranges[-1]["end"], ranges[-1]["cause"]) == (at - 1, cause):
                ranges[-1]["end"] = at
            else:
                ranges.append({"start": at, "end": at, "cause": cause})
        return {
            "preview_entries": len(rows),
            "capped": sum(self.is_capped(entries[at], cap) for at in faithful),
            "diverged": len(pairs) - len(faithful),
            "missing_ranges": ranges,
        }

    def vector_cuts(self, limits):
        return limits["preview_chars"], None

    def timestamps_agree(self, one, other):
        return not (one and other) or one == other

    def turn_taken(self, row, matches):
        return row["chunk_idx"] if row["chunk_idx"] in matches else min(matches)

    def vectors_block(self, rows, entries, limits):
        by_text = {}
        for cap in self.vector_cuts(limits):
            for at, (timestamp, text) in enumerate(self.turns(entries, cap)):
                by_text.setdefault(self.cut(text, limits["vector_chars"]), {})[at] = timestamp
        taken = []
        for row in sorted(rows, key=lambda row: row["chunk_idx"]):
            candidates = by_text.get(row["text_preview"], {}).items()
            if matches := [at for at, own in candidates if self.timestamps_agree(row.get("timestamp"), own)]:
                taken.append({"chunk_idx": row["chunk_idx"], "turn": self.turn_taken(row, matches)})
        return {
            "vector_rows": len(rows),
            "renumbered": [each for each in taken if each["chunk_idx"] != each["turn"]],
            "orphans": len(rows) - len(taken),
            "turns_without_vector": len(self.turns(entries)) - len({each["turn"] for each in taken}),
        }
