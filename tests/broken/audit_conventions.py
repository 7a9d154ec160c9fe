"""Audits that are right but for one way to spell an observation. Each must fail one rule, and no other."""

from tests.broken import defect
from tests.broken.audit_base import Audit


@defect("audit.class-follows-survivors")
class RefusesANullHash(Audit):
    """Takes `raw_sha256: null` for a hash that does not match."""

    def checked(self, observation):
        seen = super().checked(observation)
        if observation.get("raw_sha256", "") is None:
            raise self.refusal("raw_hash_mismatch", seen["source"])
        return seen


@defect("audit.class-follows-survivors")
class RunRefusesNull(Audit):
    """Checks the observations of a run, and no others, against a schema that has no null."""

    def run(self, observations, revision):
        for seen in map(self.checked, observations):
            if any(None in one.values() for one in observations if isinstance(one, dict)):
                raise self.refusal("bad_source", seen["source"])
        return super().run(observations, revision)


@defect("audit.class-follows-survivors")
class DeletesNullKeys(Audit):
    """Deletes the null keys of the caller's observation."""

    def present(self, observation):
        for key in [key for key, value in observation.items() if value is None]:
            del observation[key]
        return super().present(observation)


@defect("audit.raw-hash-exact")
class TakesAStatedHashForMaterial(Audit):
    """Answers `updated` when the same raw comes again with its hash."""

    def step(self, held, seen, fresh):
        outcome, new = super().step(held, seen, fresh)
        return "updated" if outcome == "replayed" and "raw_sha256" in seen else outcome, new


@defect("audit.vectors-matched")
class RefusesAnUndatedRow(Audit):
    """Refuses a vector row whose timestamp is absent or empty."""

    def checked(self, observation):
        seen = super().checked(observation)
        if not all(row.get("timestamp") for row in seen.get("vectors", [])):
            raise self.refusal("bad_source", seen["source"])
        return seen


@defect("audit.revision-follows-changes")
class RefusesAnEmptyRun(Audit):
    """Refuses a run without observations."""

    def run(self, observations, revision):
        if not observations:
            raise self.refusal("bad_source", None)
        return super().run(observations, revision)
