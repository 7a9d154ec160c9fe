"""Scopes and records for the tests of the store and the capability."""

from memconform.capability import MemoryLayer, MemoryRecord, MemoryScope

ACME = MemoryScope(tenant="acme")
ANN = ACME.child("user", "ann")
BOB = ACME.child("user", "bob")


def record(record_id, text="green tea", scope=ANN, **fields):
    return MemoryRecord(record_id, fields.pop("layer", MemoryLayer.SEMANTIC), text, scope, **fields)


def ids(hits):
    return [hit.record.record_id for hit in hits]
