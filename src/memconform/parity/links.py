"""What a field that names other rows should hold, once those rows have new ids."""

from typing import Any

from memconform.parity.comparison import Comparison
from memconform.parity.values import id_of


class Links:
    def __init__(self, comparison: Comparison) -> None:
        old_id, new_id = (side.own_id or "" for side in comparison.mapping.sides)
        self._new_ids = {
            id_of(comparison.before[old].fields.get(old_id)): comparison.after[new].fields.get(new_id)
            for old, new in comparison.workspace.rows("SELECT old, new FROM pairs ORDER BY old")
        }

    def relinked(self, old: Any, new: Any) -> Any:
        """The old value with each id replaced, in the spelling that `new` has for it."""
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return list(map(self.relinked, old, new))
        if isinstance(old, dict) and isinstance(new, dict):
            return {key: self.relinked(item, new.get(key)) for key, item in old.items()}
        if old is None or (id := self._new_ids.get(id_of(old))) is None:
            return old
        return new if id_of(new) == id_of(id) else id
