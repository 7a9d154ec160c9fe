"""An audit that promises `structure`, in the plainest way."""

import json
from contextlib import suppress

from tests.conformant.audit import StrictAudit
from tests.conformant.measuring import Refusal


class StructureAudit(StrictAudit):
    traits = {"structure": True}

    def linked(self, raw):
        lines = []
        for data in self.lines(raw):
            with suppress(ValueError, RecursionError):
                lines.append(json.loads(data))
        return [line for line in lines if isinstance(line, dict) and "sessionId" in line]

    def blocks(self, lines, kind):
        contents = [line.get("message", {}).get("content", []) for line in lines]
        return [block for content in contents for block in content if block["type"] == kind]

    def judged(self, lines, source):
        own = next((at for at, line in enumerate(lines) if line["sessionId"] == source), len(lines))
        return [line for at, line in enumerate(lines) if at < own or line["sessionId"] == source]

    def lacks_a_parent(self, judged, lines):
        known = {None, *(line["parentUuid"] for line in lines[:1]), *(line["uuid"] for line in lines)}
        return any(line["parentUuid"] not in known for line in judged)

    def lacks_a_call(self, judged, lines):
        calls = {block["id"] for block in self.blocks(lines, "tool_use")}
        return any(block["tool_use_id"] not in calls for block in self.blocks(judged, "tool_result"))

    def is_guest(self, line, source):
        return line["sessionId"] != source and not line["isSidechain"]

    def outline(self, seen, limits):
        lines, source = self.linked(seen["raw"]), seen["source"]
        judged = self.judged(lines, source)
        uuids = {entry.uuid for entry in self.read(seen["raw"])[0]} if lines else set()
        return super().outline(seen, limits) | {
            "broken": self.lacks_a_parent(judged, lines) or self.lacks_a_call(judged, lines),
            "uuids": [line["uuid"] for line in lines],
            "guests": [
                [line["sessionId"], line["uuid"]]
                for line in lines
                if line["uuid"] in uuids and self.is_guest(line, source)
            ],
        }

    def defects(self, raw, evidence):
        return super().defects(raw, evidence) + ["links"] * raw["broken"]

    def robberies(self):
        """For each source that lacks entries, the source whose raw has them."""
        raws = {source: held["raw"] for source, held in self.load()["held"].items() if held["raw"]}
        return {
            session: host
            for host, raw in raws.items()
            for session, uuid in raw["guests"]
            if session in raws and self.is_lacking(uuid, raws[session])
        }

    def is_lacking(self, uuid, raw):
        return uuid not in raw["uuids"]

    def certify(self, source):
        if host := self.robberies().get(source):
            raise Refusal("not_lossless", f"{source} has entries in {host}")
        return super().certify(source)

    def report(self):
        report, robbed = super().report(), self.robberies()
        for found in report["sources"]:
            if found["source"] in robbed:
                found.update(confidence="lossy", defects=["misplaced"])
        return report
