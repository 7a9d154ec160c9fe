"""Admission that gets one field of a record wrong."""

from tests.broken import defect
from tests.broken.admission_base import Stepwise, metadata_of, with_metadata


@defect("admission.record-id")
class IgnoresStoredRecordId(Stepwise):
    """Always takes the entry's `id`."""

    def after(self, record, entry):
        return {"record_id": entry.get("id") or record["record_id"]}


@defect("admission.record-id")
class PrefersNodeId(Stepwise):
    """Takes `node_id` where there is one."""

    def before(self, entry):
        return {**entry, "id": entry.get("node_id") or entry.get("id")}


@defect("admission.record-id")
class MetadataIdCollides(Stepwise):
    """Lets an `id` key in the metadata overwrite the entry's."""

    def before(self, entry):
        return {**entry, "id": metadata_of(entry).get("id", entry.get("id"))}


@defect("admission.text-unchanged")
class MetadataContentCollides(Stepwise):
    """Lets a `content` key in the metadata overwrite the entry's."""

    def after(self, record, entry):
        return {"text": metadata_of(entry).get("content", record["text"])}


@defect("admission.text-unchanged")
class TrimsText(Stepwise):
    """Trims the text."""

    def after(self, record, entry):
        return {"text": record["text"].strip()}


@defect("admission.text-unchanged")
class CutsTextAt64K(Stepwise):
    """Cuts the text at 65,535 code points."""

    def after(self, record, entry):
        return {"text": record["text"][:65535]}


@defect("admission.text-unchanged")
class DropsEmptyText(Stepwise):
    """Excludes an entry whose content is empty."""

    def after(self, record, entry):
        return {} if record["text"] else None


@defect("admission.text-unchanged")
class StripsNul(Stepwise):
    """Removes NUL from the text."""

    def after(self, record, entry):
        return {"text": record["text"].replace("\x00", "")}


@defect("admission.text-unchanged", "strict")
class MendsSurrogates(Stepwise):
    """Replaces half a surrogate pair with a question mark."""

    def after(self, record, entry):
        return {"text": record["text"].encode(errors="replace").decode()}


@defect("admission.origin")
class OriginDefaultsToLegacy(Stepwise):
    """Makes up an origin where the entry has none."""

    def after(self, record, entry):
        return {"origin": record["origin"] or "legacy"}


@defect("admission.origin")
class NullOriginIsNone(Stepwise):
    """Turns a null origin into the word `None`."""

    def after(self, record, entry):
        return {"origin": str(metadata_of(entry).get("origin", ""))}


@defect("admission.layer")
class LayerDefaultsToEpisodic(Stepwise):
    """Defaults the layer to `episodic`."""

    def before(self, entry):
        return {"layer": "episodic", **entry}


@defect("admission.layer")
class FoldsTheLayersCase(Stepwise):
    """Admits the layer `Episodic`."""

    def before(self, entry):
        return entry | {"layer": entry["layer"].lower()} if isinstance(entry.get("layer"), str) else entry


@defect("admission.layer")
class UnknownLayerIsSemantic(Stepwise):
    """Admits an unknown layer as `semantic`."""

    def before(self, entry):
        known = entry.get("layer") in ("episodic", "procedural", "prospective", "working")
        return entry if known else {**entry, "layer": None}


@defect("admission.layer")
class ForgetsProspectiveLayer(Stepwise):
    """Knows four of the five layers."""

    def after(self, record, entry):
        return None if record["layer"] == "prospective" else {}


@defect("admission.salience-in-range")
class UnclampedSalience(Stepwise):
    """Scales an importance above 10 past 1."""

    def after(self, record, entry):
        return {"salience": max(record["salience"], ((entry.get("importance") or 5) - 1) / 9)}


@defect("admission.salience-rises")
class TopImportancesTie(Stepwise):
    """Gives importances 9 and 10 the same salience."""

    def after(self, record, entry):
        return {"salience": min(record["salience"] * 9 / 8, 1)}


@defect("admission.salience-rises")
class SalienceFromScore(Stepwise):
    """Takes the score for salience where there is one."""

    def after(self, record, entry):
        return {"salience": min(max(entry.get("score") or record["salience"], 0), 1)}


@defect("admission.salience-rises")
class SalienceScaledByBatch(Stepwise):
    """Divides salience by the highest in the batch."""

    def admitted(self, records):
        top = max((record["salience"] for record in records), default=0) or 1
        return [{**record, "salience": record["salience"] / top} for record in records]


@defect("admission.salience-default")
class DefaultSalienceIsHalf(Stepwise):
    """Defaults salience to 0.5, which is not that of importance 5."""

    def after(self, record, entry):
        return {} if "importance" in entry else {"salience": 0.5}


@defect("admission.junk-contained", "strict")
class WordForImportanceRaises(Stepwise):
    """Calls `float()` on the importance, outside any `try`."""

    def before(self, entry):
        return {**entry, "importance": float(entry.get("importance") or 5)}


@defect("admission.junk-importance", "strict")
class NanImportanceIsTop(Stepwise):
    """Clamps NaN to the highest importance."""

    def before(self, entry):
        importance = entry.get("importance")
        return {**entry, "importance": 10} if importance != importance else entry


@defect("admission.round-trip")
class PayloadLosesPath(Stepwise):
    """Writes no scope path into the legacy entry."""

    def to_legacy(self, record):
        return with_metadata(super().to_legacy(record), scope_path=None)


@defect("admission.round-trip")
class PayloadLosesOrigin(Stepwise):
    """Writes no origin into the legacy entry."""

    def to_legacy(self, record):
        return with_metadata(super().to_legacy(record), origin=None)


@defect("admission.round-trip")
class PayloadRoundsImportance(Stepwise):
    """Rounds the legacy entry's importance to a whole number."""

    def to_legacy(self, record):
        entry = super().to_legacy(record)
        return {**entry, "importance": round(entry["importance"])}
