"""The reference, each with one change."""

from memconform.reference import ReferenceAdapter
from memconform.source_audit import Refused


class EditsAdmission(ReferenceAdapter):
    def admit(self, entries):
        answer = super().admit(entries)
        self.edit(answer["admitted"], answer["excluded"], {entry["id"]: entry for entry in entries})
        return answer


class LeaksToTheTenant(EditsAdmission):
    def edit(self, admitted, *_):
        for record in admitted:
            if record["record_id"].startswith("bob"):
                record["scope"] = record["scope"][:1]


class SortsBySalience(EditsAdmission):
    def edit(self, admitted, *_):
        admitted.sort(key=lambda record: -record["salience"])


class DropsARow(EditsAdmission):
    def edit(self, admitted, *_):
        del admitted[0]


class RepeatsARow(EditsAdmission):
    def edit(self, admitted, *_):
        admitted.append(admitted[0])


class CutsText(EditsAdmission):
    def edit(self, admitted, *_):
        admitted[0]["text"] = admitted[0]["text"][:-1]


class InvertsSalience(EditsAdmission):
    def edit(self, admitted, *_):
        for record in admitted:
            record["salience"] = 1 - record["salience"]


class OwnChoices(EditsAdmission):
    """Correct: it differs only where the contract is open. Its wording quotes the data."""

    def edit(self, admitted, excluded, entries):
        for record in admitted:
            record.update(salience=record["salience"] ** 2, note=record["text"])
        for exclusion in excluded:
            exclusion["reason"] = f"cannot place {entries[exclusion['id']]['content'][:20]}"
        excluded.reverse()

    def audit_source(self, observation, limits):
        return self._reworded(super().audit_source(observation, limits))

    def report(self):
        report = super().report()
        return report | {"sources": [self._reworded(source) for source in report["sources"]]}

    def _reworded(self, result):
        hashes = {key: result[key] and result[key][::-1] for key in ("preview_sha256", "vectors_sha256")}
        defects = ["lost: Please look at the alerts."] if result.get("defects") else None
        return result | hashes | {"defects": defects, "excerpt": "Please look at the logs."}


class CertifiesAnyRaw(ReferenceAdapter):
    def certify(self, source):
        [held] = (held for held in self.report()["sources"] if held["source"] == source)
        if held["class"] != "full_raw":
            raise Refused("not_lossless", source)
        return {"source": source, "label": "lossless", "raw_sha256": held["raw_sha256"]}


class HidesGaps(ReferenceAdapter):
    def audit_source(self, observation, limits):
        result = super().audit_source(observation, limits)
        if result["source"] == "offset-gap":
            result["preview"]["missing_ranges"] = []
        return result


class ForgetsASource(ReferenceAdapter):
    def report(self):
        report = super().report()
        return report | {"sources": report["sources"][1:]}


class CrashesInAdmit(ReferenceAdapter):
    def admit(self, entries):
        raise KeyError("tenant")


class OnlyAdmits:
    def __init__(self, workdir):
        self.admit = ReferenceAdapter(workdir).admit


class HalfAnAudit(OnlyAdmits):
    def report(self):
        return {}
