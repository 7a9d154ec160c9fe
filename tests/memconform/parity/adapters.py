"""Small adapters for parity: one right store, and one defect in each of the others."""

import time

from memconform.reference.admission import AdmissionAdapter


class Refused(Exception):
    error_class, detail = "bad_text", ""


class Store:
    def __init__(self, workdir):
        self.records = {}

    def key(self, record):
        return repr((record["scope"], record["record_id"]))

    def sees(self, query, record):
        return query[: len(record["scope"])] == record["scope"]

    def served(self, query, record):
        return record

    def write(self, records):
        self.records |= {self.key(record): record for record in records}

    def recall(self, scope, cue, limit):
        visible = [record for record in self.records.values() if self.sees(scope, record)]
        visible.sort(key=lambda record: record["text"] != cue)
        return [self.served(scope, record) for record in visible[:limit]]


def joined(scope):
    return "/".join(id for _, id in scope)


class StampsTheQuery(Store):
    def served(self, query, record):
        return record | {"scope": query}


class TenantOnly(StampsTheQuery):
    def sees(self, query, record):
        return query[0] == record["scope"][0]


class StringPrefix(Store):
    def sees(self, query, record):
        return joined(query).startswith(joined(record["scope"]))


class Trims(Store):
    def sees(self, query, record):
        return super().sees([[kind, id.strip()] for kind, id in query], record)


class Star(Store):
    def sees(self, query, record):
        return query[0][1] == "*" or super().sees(query, record)


class ExactScope(Store):
    def sees(self, query, record):
        return query == record["scope"]


class SharesProcedures(Store):
    def sees(self, query, record):
        return record["layer"] == "procedural" or super().sees(query, record)


class KeyWithoutScope(Store):
    def key(self, record):
        return record["record_id"]


class CutsText(Store):
    def served(self, query, record):
        return record | {"text": record["text"][:20]}


class Invents(Store):
    def write(self, records):
        super().write([*records, records[0] | {"record_id": "welcome"}])


class RefusesNul(Store):
    def write(self, records):
        if any("\0" in record["text"] for record in records):
            raise Refused
        super().write(records)


class RejectsOddQueries(Store):
    def recall(self, scope, cue, limit):
        if any(id == "*" for _, id in scope):
            raise ValueError("no wildcards")
        return super().recall(scope, cue, limit)


class CannotRecall(Store):
    def recall(self, scope, cue, limit):
        raise ValueError("the index is gone")


class CannotClose(Store):
    def close(self):
        raise OSError("still busy")


class HalfAStore:
    def __init__(self, workdir):
        self.write = print


class FallsToTheTenant(AdmissionAdapter):
    def admit(self, entries):
        return super().admit([entry | {"metadata": {}} for entry in entries])


class GoodAdmissionLeakyStore(TenantOnly):
    admit = AdmissionAdapter.admit


class Hangs(AdmissionAdapter):
    def admit(self, entries):
        time.sleep(600)


class AnswersNonsense(AdmissionAdapter):
    def admit(self, entries):
        return {"admitted": [{"record_id": "a"}], "excluded": []}
