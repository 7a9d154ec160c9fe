"""The records of one history."""

from functools import cache, partial
from random import Random
from typing import Any

from memconform_suite.answers import Scope
from memconform_suite.generators.records import LAYERS
from memconform_suite.generators.swarm import alphabets
from memconform_suite.generators.swarm.labels import Labels
from memconform_suite.generators.swarm.settings import LONG_TTLS, Swarm
from memconform_suite.store_model.history import WrittenRecord
from memconform_suite.store_model.latitude import MAX_ID

FIELDS = ("text", "layer", "salience", "origin", "metadata", "ttl")


class Values:
    def __init__(self, chance: Random, swarm: Swarm) -> None:
        self._chance, self._is_plain = chance, swarm.is_plain
        any_scopes = alphabets.nested_scopes if swarm.bulk and chance.random() < 0.6 else alphabets.any_scopes
        self.scopes = (alphabets.plain_scopes if swarm.is_plain else any_scopes)(chance)
        mixed = partial(alphabets.mixed, chance, counts=(2, 3, 4) if swarm.is_large else (1, 1, 2, 3))
        self._text = cache(
            mixed(swarm.texts or (alphabets.PLAIN_TEXTS if swarm.is_plain else alphabets.ANY_TEXTS))
        )
        self.name = cache(mixed(alphabets.PLAIN_NAMES if swarm.is_plain else alphabets.NAMES))
        self._texts = chance.choice((8, 40, 3000, 3000) if swarm.is_large else (2, 3, 8, 40, 3000))
        self.labels = Labels.drawn(chance, are_plain=swarm.is_plain)
        self._has_labels = "filter" in swarm.always or self._sometimes(0.6)
        self._has_json, self._has_ttls = self._sometimes(0.4), self._sometimes(0.4)
        self._varies_fields = chance.random() < 0.7

    def _sometimes(self, share: float) -> bool:
        return not self._is_plain and self._chance.random() < share

    def record(self, scope: Scope, number: int) -> WrittenRecord:
        record: Any = {"record_id": self.name(number), "scope": scope}
        made: WrittenRecord = record | {field: self.value(field) for field in FIELDS}
        return made

    def value(self, field: str) -> Any:
        chance = self._chance
        match field:
            case "text":
                return self._text(chance.randrange(self._texts))
            case "layer":
                return chance.choice(LAYERS) if self._varies_fields else LAYERS[0]
            case "salience":
                return chance.choice((0.5, 0.0, 1.0, 1e-7, chance.random())) if self._varies_fields else 0.5
            case "origin":
                origin = chance.choice(("", "import", self.name(chance.randrange(4))))
                return origin if self._varies_fields and len(origin.encode()) <= MAX_ID else ""
            case "ttl":
                return chance.choice((None, *LONG_TTLS)) if self._has_ttls else None
        if chance.random() < 0.1:
            return {}
        metadata = self.labels.metadata() if self._has_labels else {}
        for _ in range(chance.randint(0, 2) * self._has_json):
            metadata[self.name(chance.randrange(4))] = alphabets.any_json(chance, self._text, self.name)
        return metadata
