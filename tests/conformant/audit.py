"""The audit's record. Class attributes decide the open points."""

import json
from collections import Counter

from tests.conformant.measuring import CONFIDENCE, DEFAULT_LIMITS, Measuring, Refusal
from tests.conformant.transcripts import digest

_RANK = list(CONFIDENCE).index
_WRITES = ("added", "upgraded", "updated")


class CoreAudit(Measuring):
    """Keeps the core rows only: it certifies any raw, and any other raw replaces it."""

    def load(self):
        path = self.workdir / "conformant-audit.json"
        return json.loads(path.read_text()) if path.exists() else {"revision": 0, "held": {}}

    def save(self, state):
        (self.workdir / "conformant-audit.json").write_text(json.dumps(state))

    def is_stale(self, revision, state):
        return revision <= state["revision"]

    def audit_source(self, observation, limits):
        return self.classified(self.checked(observation), limits)

    def compared(self, held, fresh):
        if held is None:
            return "added"
        old = held["classification"]
        if old["class"] != fresh["class"]:
            return "upgraded" if _RANK(fresh["class"]) > _RANK(old["class"]) else "kept"
        same = all(old[name] == fresh[name] for name in ("raw_sha256", "preview_sha256", "vectors_sha256"))
        return "replayed" if same else "updated"

    def step(self, held, seen, fresh):
        """The outcome, and what to hold from now on."""
        outcome = self.compared(held, fresh)
        return outcome, {"classification": fresh} if outcome in _WRITES else held

    def run(self, observations, revision):
        state, outcomes = self.load(), {}
        for seen in [self.checked(observation) for observation in reversed(observations)]:
            source, fresh = seen["source"], self.classified(seen, DEFAULT_LIMITS)
            if source in outcomes:
                raise self.refusal("duplicate_source", source)
            outcome, state["held"][source] = self.step(state["held"].get(source), seen, fresh)
            outcomes[source] = {"outcome": outcome, "observed": fresh["class"]}
        if changed := [source for source, result in outcomes.items() if result["outcome"] in _WRITES]:
            if self.is_stale(revision, state):
                raise self.refusal("stale_revision", changed[0])
            state["revision"] = revision
        self.save(state)
        return outcomes

    def certify(self, source):
        held = self.load()["held"].get(source)
        if not held:
            raise self.refusal("unknown_source", source)
        if held["classification"]["confidence"] != "lossless":
            raise self.refusal("not_lossless", source)
        return {"source": source, "label": "lossless", "raw_sha256": held["classification"]["raw_sha256"]}

    def report(self):
        state = self.load()
        sources = [state["held"][source]["classification"] for source in sorted(state["held"])]
        lists = {name: [each["source"] for each in sources if each["class"] == name] for name in CONFIDENCE}
        counts = {name: len(names) for name, names in lists.items()}
        return {"revision": state["revision"], "sources": sources, **lists, "source_fidelity_classes": counts}


class StrictAudit(CoreAudit):
    """Keeps the strict rows too."""

    head_gap = "incremental_offset_gap"
    counts_the_newline = False
    remembers_kept = True
    minds_order = True
    holds_rewritten_text = True
    word_after_lossy = "upgraded"

    def refusal(self, error_class, source):
        return Refusal(error_class, f"cannot take {source or 'that'}")

    def was_collected(self, entry, seen):
        return entry.line_end + self.counts_the_newline <= seen.get("collected_bytes", -1)

    def audit_source(self, observation, limits):
        seen = self.checked(observation)
        fresh = self.classified(seen, limits)
        if "raw" not in seen:
            return fresh
        return _judged(fresh, self.defects(self.outline(seen, limits), self.evidence(seen)))

    def outline(self, seen, limits):
        """A raw as digests."""
        entries, unparsed = self.read(seen["raw"])
        return {
            "length": len(seen["raw"]),
            "unparsed": unparsed,
            "turns": len(self.turns(entries)),
            "entries": [[_short(entry.uuid), _short(entry.content)] for entry in entries],
            "cut": [
                [_short(entry.uuid), _short(self.cut(entry.content, limits["preview_chars"]))]
                for entry in entries
            ],
        }

    def evidence(self, seen):
        return {
            "previews": [[[_short(row["uuid"]), _short(row["content"])] for row in seen.get("preview", [])]],
            "chunks": max((row["chunk_idx"] + 1 for row in seen.get("vectors", [])), default=0),
            "bytes": seen.get("collected_bytes", 0),
            "raws": [],
        }

    def merged(self, old, new):
        lists = {
            key: old[key] + [item for item in new[key] if item not in old[key]]
            for key in ("previews", "raws")
        }
        return lists | {key: max(old[key], new[key]) for key in ("chunks", "bytes")}

    def defects(self, raw, evidence):
        found = {
            "unparsed": raw["unparsed"],
            "preview": not all(self.explains(raw, rows) for rows in evidence["previews"]),
            "vectors": evidence["chunks"] > raw["turns"],
            "short": raw["length"] < evidence["bytes"],
            "entries": not all(self.holds(raw, earlier) for earlier in evidence["raws"]),
        }
        return [name for name, is_there in found.items() if is_there]

    def explains(self, raw, rows):
        pairs = self.align(rows, raw["cut"])
        return len(pairs) == len(rows) and all(rows[row][1] == raw["cut"][at][1] for row, at in pairs)

    def holds(self, raw, earlier):
        if self.minds_order:
            remaining = iter(raw["entries"])
            return all(entry in remaining for entry in earlier)
        return not Counter(map(tuple, earlier)) - Counter(map(tuple, raw["entries"]))

    def step(self, held, seen, fresh):
        material = digest([fresh, seen.get("collected_bytes")])
        if held and material in (held["material"], held.get("spoiler")):
            return "replayed" if material == held["material"] else "kept", held
        outcome = self.compared(held, fresh).replace("replayed", "updated")
        raw = self.outline(seen, DEFAULT_LIMITS) if "raw" in seen else None
        was_intact = held and held["classification"]["confidence"] == "lossless"
        if outcome == "kept" or (was_intact and self.is_lower_raw(raw, held["raw"])):
            return self.lower(held, seen, raw, material, was_intact)
        evidence = self.merged(held["evidence"], self.evidence(seen)) if held else self.evidence(seen)
        if raw:
            fresh = _judged(fresh, self.defects(raw, evidence))
            intact = fresh["confidence"] == "lossless"
            evidence = self.merged(
                evidence, self.left_by(raw, evidence, length=raw["length"] if intact else 0)
            )
            if intact and held and held["raw"] and not was_intact:
                outcome = self.word_after_lossy
        return outcome, {"classification": fresh, "material": material, "raw": raw, "evidence": evidence}

    def is_lower_raw(self, raw, intact):
        return raw["length"] < intact["length"] or not self.holds(raw, intact["entries"])

    def left_by(self, raw, evidence, length=0):
        """What a raw proves about later ones."""
        entries = raw["entries"]
        if not self.holds_rewritten_text:
            told = {}
            for form, lists in (("cut", evidence["previews"]), ("entries", evidence["raws"])):
                for uuid, text in (pair for pairs in lists for pair in pairs if pair[0]):
                    told.setdefault((form, uuid), set()).add(text)
            entries = [
                [uuid, text]
                for (uuid, text), (_, cut) in zip(entries, raw["cut"], strict=True)
                if text in told.get(("entries", uuid), {text}) and cut in told.get(("cut", uuid), {cut})
            ]
        return {"previews": [], "chunks": 0, "bytes": length, "raws": [entries]}

    def lower(self, held, seen, raw, material, was_intact):
        evidence = self.merged(held["evidence"], self.evidence(seen))
        if raw:
            evidence = self.merged(evidence, self.left_by(raw, evidence))
        if was_intact:
            defects = self.defects(held["raw"], self.evidence(seen))
            known = {"", *(uuid for uuid, _ in held["raw"]["entries"])}
            if raw and any(uuid not in known for uuid, _ in raw["entries"]):
                defects.append("entries")
            if defects:
                spoiled = _judged(held["classification"], defects)
                return "updated", {
                    **held,
                    "classification": spoiled,
                    "evidence": evidence,
                    "spoiler": material,
                }
        return "kept", {**held, "evidence": evidence} if self.remembers_kept else held


def _judged(classification, defects):
    return {**classification, "confidence": "lossy", "defects": defects} if defects else classification


def _short(text):
    return digest(text)[:16] if text else ""
