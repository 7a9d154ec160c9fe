"""A row as parity holds it: its fields by dotted path, and its vector as a sketch."""

from typing import NamedTuple

import numpy as np

from memconform.parity.sketches import Sketch, sketch_of
from memconform.parity.values import Fields, flattened
from memconform.stores.source import Scope, StoredRow


class Served(NamedTuple):
    """Where a scratch store did not do what a row's scope says."""

    leaks_to: tuple[Scope, ...] = ()
    hidden_from: tuple[Scope, ...] = ()


class FlatRow(NamedTuple):
    source: str | None
    line: int | None
    fields: Fields
    hidden: str | None = None
    sketch: Sketch | None = None
    vector: bytes | None = None  # float32; kept only for a store that is searched by it
    note: str = ""  # why it was excluded or refused
    served: Served | None = None


def flat_row(row: StoredRow, keep_vector: bool = False) -> FlatRow:
    fields = flattened(row.fields)
    if row.vector is None:
        return FlatRow(row.source, row.line, fields, row.hidden)
    vector = np.asarray(row.vector, dtype=np.float32).tobytes() if keep_vector else None
    return FlatRow(row.source, row.line, fields, row.hidden, sketch_of(row.vector), vector)
