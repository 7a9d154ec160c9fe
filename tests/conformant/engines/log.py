import json
from collections import defaultdict
from pathlib import Path

from tests.conformant.engines.shared import StagingStore, dump, leads, path_of, terms_of, to_bytes, to_text


class LogStore(StagingStore):
    """Appends JSON lines to segments and replays them on opening. It refuses no value."""

    traits = {"metadata": True, "forgets": "erased", "pages": True, "expires": "seconds"}
    SEGMENT_BYTES = 256 * 1024
    MAX_SEGMENTS = 3

    def __init__(self, workdir):
        super().__init__()
        self.folder = Path(workdir)
        self.table = defaultdict(dict)
        self.active = None
        if len(self.segments()) > self.MAX_SEGMENTS:
            self.merge(self.segments()[1:])
        for segment in self.segments():
            for entry in self.entries(segment):
                self.replay(entry)

    def segments(self):
        return sorted(self.folder.glob("*.log"), key=lambda path: int(path.stem))

    def read_segment(self, segment):
        return to_text(segment.read_bytes())

    def split(self, content):
        return content.split("\n")

    def entries(self, segment):
        for line in self.split(self.read_segment(segment)):
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # The end of the file, or a torn write.
            yield entry

    def roll(self):
        self.close()
        number = max((int(path.stem) for path in self.segments()), default=0) + 1
        self.active = (self.folder / f"{number}.log").open("wb")

    def append(self, entries):
        for entry in entries:
            if self.active is None or self.active.tell() >= self.SEGMENT_BYTES:
                self.roll()
            self.active.write(to_bytes(dump(entry) + "\n"))
        if self.active:
            self.active.flush()

    def replace(self, segments, entries):
        self.close()
        self.append(entries)
        self.close()
        for segment in segments:
            segment.unlink()

    def merge(self, segments):
        latest = {}
        for segment in segments:
            for entry in self.entries(segment):
                latest[path_of(entry["scope"]), entry["id"]] = entry
        self.replace(segments, [entry for entry in latest.values() if self.survives_merge(entry)])

    def survives_merge(self, entry):
        # The oldest segment is not merged, so tombstones still have something to hide.
        return True

    def replay(self, entry):
        self.apply(entry)

    def apply(self, entry):
        rows = self.table[path_of(entry["scope"])]
        if "record" in entry:
            rows[entry["id"]] = (entry, terms_of(entry["record"]["text"]))
        else:
            rows.pop(entry["id"], None)

    def prepare(self, record):
        entry = {"scope": record["scope"], "id": record["record_id"], "record": self.body(record)}
        return json.loads(dump({**entry, "until": self.deadline(record.get("ttl"))}))

    def is_unchanged(self, old, new):
        return dump(old) == dump(new)

    def publish(self, entries):
        changed = []
        for entry in entries:
            held = self.table[path_of(entry["scope"])].get(entry["id"])
            if not (held and self.is_unchanged(held[0], entry)):
                self.apply(entry)
                changed.append(entry)
        self.append(changed)

    def delete(self, scope, record_ids):
        rows = self.table[path_of(scope)]
        tombstones = [{"scope": scope, "id": name} for name in record_ids if name in rows]
        self.append(tombstones)
        for tombstone in tombstones:
            self.apply(tombstone)

    def forget(self, scope):
        head = path_of(scope)
        for entries in self.pending.values():
            entries[:] = [entry for entry in entries if not leads(head, path_of(entry["scope"]))]
        removed = sum(len(self.table.pop(path)) for path in list(self.table) if leads(head, path))
        self.erase(removed)

    def erase(self, removed):
        # Old versions stay in the segments even when no live record was removed.
        self.replace(self.segments(), [entry for rows in self.table.values() for entry, _ in rows.values()])

    def visible(self, scope):
        path = path_of(scope)
        for depth in range(len(path) + 1):
            for entry, terms in self.table.get(path[:depth], {}).values():
                if self.is_live(entry["until"]):
                    yield entry["record"], terms

    def ranked(self, scope, cue):
        wanted = terms_of(cue)
        hits = [(record, len(wanted & terms)) for record, terms in self.visible(scope) if wanted & terms]
        hits.sort(key=lambda hit: (hit[0]["text"] != cue, -hit[1]))
        return [record for record, _ in hits]

    def records(self, scope):
        return json.loads(dump([record for record, _ in self.visible(scope)]))

    def recall(self, scope, cue, limit):
        return json.loads(dump(self.ranked(scope, cue)[:limit]))

    def recall_page(self, scope, cue, size, cursor):
        hits, start = self.ranked(scope, cue), cursor or 0
        end = start + size
        return {"records": json.loads(dump(hits[start:end])), "next": end if end < len(hits) else None}

    def close(self):
        if self.active:
            self.active.close()
            self.active = None
