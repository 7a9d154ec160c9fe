"""The reference's admission and bridge, cut into steps so that a broken adapter overrides just one."""

from memconform.reference.admission import AdmissionAdapter

US = "\x1f"


def path_of(entry):
    return metadata_of(entry).get("scope_path")


def metadata_of(entry):
    metadata = entry.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def with_metadata(entry, **changes):
    return {**entry, "metadata": {**metadata_of(entry), **changes}}


class Stepwise(AdmissionAdapter):
    """Correct as it stands."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.memory = {}

    def before(self, entry):
        """Rewrites an entry that is a mapping."""
        return entry

    def after(self, record, entry):
        """The fields to change in a record, or None to exclude it."""
        return {}

    def judge(self, entry):
        """The entry's record and None, or None and its exclusion."""
        answer = super().admit([self.before(entry) if isinstance(entry, dict) else entry])
        if answer["excluded"]:
            return None, answer["excluded"][0]
        (record,) = answer["admitted"]
        changes = self.after(record, entry)
        if changes is None:
            return None, {"id": record["record_id"], "reason": "refused"}
        return {**record, **changes}, None

    def admitted(self, records):
        return records

    def excluded(self, exclusions):
        return exclusions

    def admit(self, entries):
        verdicts = [self.judge(entry) for entry in entries]
        return {
            "admitted": self.admitted([record for record, _ in verdicts if record]),
            "excluded": self.excluded([exclusion for _, exclusion in verdicts if exclusion]),
        }

    def sees(self, query, stored):
        return query[: len(stored)] == stored

    def relevance(self, record, entry):
        return entry["score"]

    def ranked(self, pairs):
        return sorted(pairs, key=lambda pair: self.relevance(*pair), reverse=True)

    def recall_legacy(self, scope, entries, limit):
        pairs = [(self.judge(entry)[0], entry) for entry in entries]
        visible = [(record, entry) for record, entry in pairs if record and self.sees(scope, record["scope"])]
        return [record for record, _ in self.ranked(visible)[:limit]]
