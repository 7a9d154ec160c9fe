"""The graph of the MCP memory server, which has one user. Entities and relations are both rows."""

import json
from collections.abc import Set

from memconform.stores.declaration import Fields, Format, NormalizedRow
from memconform.stores.source import Layout

LAYOUT = Layout("mcp", "exact", id="id", text="text", levels=())

_ENTITY = frozenset({"name", "entityType", "observations"})
_RELATION = ("from", "relationType", "to")


def _is_marked(names: Set[str]) -> bool:
    return names >= _ENTITY or all(name in names for name in _RELATION)


def _as_text(observation: object) -> str:
    return observation if isinstance(observation, str) else json.dumps(observation, sort_keys=True)


def _normalize(value: Fields) -> NormalizedRow:
    """Its file says of which `type` a row is, and the answer of `read_graph` does not."""
    if "relationType" in value:
        parts = [value.get(name) for name in _RELATION]
        id, text, type = json.dumps(parts, ensure_ascii=False), " ".join(map(str, parts)), "relation"
    else:
        observations = value.get("observations")
        lines = observations if isinstance(observations, list) else [observations]
        id, text, type = (
            value.get("name", ""),
            "\n".join(map(_as_text, lines or [value.get("name")])),
            "entity",
        )
    return {"id": id, "text": text, "type": type} | value, None, None


FORMAT = Format(
    "mcp",
    LAYOUT,
    marks=_is_marked,
    normalize=_normalize,
    resembles=lambda names: names <= {"type", *_ENTITY, *_RELATION},
)
