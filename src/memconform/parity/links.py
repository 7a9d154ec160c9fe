"""Following each link through the pairing, in SQL.

| table | holds |
| `old_ids`, `new_ids` | for each field that links name, the `id` of each row `n` |
| `old_edges`, `new_edges` | each `value` in a `link` of the row `n`, with its `slot` and its `target` |
| `unproved_links` | each pair, `old` and `new`, in which a `link` may be wrong |
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

from memconform.parity.cells import Cells
from memconform.parity.equal_rows import pair_twins_by_links
from memconform.parity.mapping import BEFORE, FieldPair, Link, Mapping
from memconform.parity.values import HASHED_NUMBER, id_of, leaves, no_hasher, typed_cell
from memconform.parity.workspace import Workspace

LINKS: Final = "links"  # what `--ignore` takes, alone or before a colon and a field

_TOKEN = r'"(?:[^"\\]|\\.)*"|[^\s,:\[\]{}"]+'
_MACROS = f"""
    CREATE MACRO id_digest(c) AS CASE
        WHEN ends_with(c, '.0') AND regexp_full_match(c, '-?[0-9]+\\.0') THEN digest(c[:-3])
        WHEN c <> '' THEN digest(c) END;
    CREATE MACRO is_many(c) AS CASE WHEN c[1] IN ('[', '{{') THEN json_valid(c) ELSE false END;
    CREATE MACRO is_nested(c) AS is_many(c) AND regexp_matches(c, '\\{{|.\\[');
    CREATE MACRO id_digests(c) AS CASE WHEN is_many(c) THEN list_transform(
        list_prepend('[]', regexp_extract_all(c, '{_TOKEN}')),
        lambda token: id_digest(coalesce(try(token ->> '$'), token))
    ) END
"""


def links_of(mapping: Mapping) -> list[tuple[FieldPair, Link]]:
    return [(pair, pair.link) for pair in mapping.fields if pair.link]


def link_id(value: Any, hasher: Callable[[str], str]) -> str | None:
    """As an id is spelled on both sides, also if one is a snapshot."""
    if type(value) is str and (number := HASHED_NUMBER.fullmatch(value)):
        return number[1]
    return (id := id_of(value)) and hasher(id)


def leaves_by_path(value: Any) -> dict[tuple[str | int, ...], Any]:
    """A list may have come as JSON text. An empty one is a leaf."""
    found = {}
    waiting: list[tuple[tuple[str | int, ...], Any]] = [((), _parsed(value))]
    for path, item in waiting:
        if item and isinstance(item, list | dict):
            waiting += [
                ((*path, k), v) for k, v in (item.items() if isinstance(item, dict) else enumerate(item))
            ]
        elif item is not None:
            found[path] = item
    return found


def ids_in(value: Any, hasher: Callable[[str], str]) -> list[str]:
    return [id for leaf in leaves(_parsed(value)) if (id := link_id(leaf, hasher))]


def _parsed(value: Any) -> Any:
    return typed_cell(value) if type(value) is str and value[:1] in ("[", "{") else value


def _hashed(value: Any, hasher: Callable[[str], str]) -> Any:
    if isinstance(value := _parsed(value), dict):
        return {key: _hashed(item, hasher) for key, item in value.items()}
    return [_hashed(item, hasher) for item in value] if isinstance(value, list) else link_id(value, hasher)


def want_links(mapping: Mapping, at: int, cells: Cells) -> None:
    respelled = None if mapping.hasher is no_hasher else partial(_hashed, hasher=mapping.hasher)
    if at == BEFORE and links_of(mapping):
        cells.side.workspace.run(_MACROS)
    for number, (pair, link) in enumerate(links_of(mapping)):
        cell = cells.cell((pair.before, pair.after)[at], respelled)
        cells.columns |= {
            f"id{_id_number(mapping, link)}": f"id_digest({cells.cell(link[at], respelled)})",
            f"value{number}": f"if(is_many({cell}), NULL, id_digest({cell}))",
            f"values{number}": f"id_digests({cell})",
            f"is_nested{number}": f"is_nested({cell})",
        }


def _id_number(mapping: Mapping, link: Link) -> int:
    return [each for _, each in links_of(mapping)].index(link)


def follow_links(workspace: Workspace, mapping: Mapping) -> None:
    targets = [_id_number(mapping, link) for _, link in links_of(mapping)]
    if not targets:
        return
    for side in ("old", "new"):
        _find_edges(workspace, side, targets)
    _find_unproved(workspace)
    if workspace.one("SELECT count(*) FROM unproved_links") and pair_twins_by_links(workspace):
        _find_unproved(workspace)


def _find_edges(workspace: Workspace, side: str, targets: Sequence[int]) -> None:
    ids = (f"SELECT {field} AS field, n, id{field} AS id FROM {side}_cells" for field in sorted(set(targets)))
    values = " UNION ALL ".join(
        f"""
        SELECT n, {link} AS link, {field} AS field, 0 AS slot, value{link} AS value, false AS is_nested
        FROM {side}_cells WHERE value NOT NULL UNION ALL
        SELECT n, {link}, {field}, unnest(range(1, len(values{link}) + 1))::INTEGER, unnest(values{link}),
            is_nested{link}
        FROM {side}_cells WHERE values{link} NOT NULL
        """
        for link, field in enumerate(targets)
    )
    workspace.run(f"CREATE VIEW {side}_ids AS {' UNION ALL '.join(ids)}")
    edges = f"""
        FROM ({values}) LEFT JOIN (SELECT field, id AS value, n AS target FROM {side}_ids)
        USING (field, value)
    """
    if workspace.one(f"SELECT count(*) > count(DISTINCT hash(field, id)) FROM {side}_ids WHERE id NOT NULL"):
        edges = _edges_to_repeated_ids(side, values)
    workspace.run(f"CREATE TABLE {side}_edges AS {edges}")


def _edges_to_repeated_ids(side: str, values: str) -> str:
    """Such a link names the row in its own conversation, or else that of its own owner."""
    homes = f"(SELECT n, scope, thread FROM {side}s JOIN {side}_cells USING (n))"
    joins = "".join(
        f"""
        LEFT JOIN (
            SELECT field, id AS value {home}, min(n) AS target{at}
            FROM {side}_ids JOIN {homes} USING (n) GROUP BY ALL
        ) USING (field, value {home})
        """
        for at, home in enumerate((", scope, thread", ", scope", ""))
    )
    return f"""
        SELECT n, link, field, slot, value, is_nested, coalesce(target0, target1, target2) AS target
        FROM ({values}) JOIN {homes} USING (n) {joins}
    """


def _find_unproved(workspace: Workspace) -> None:
    """A link is right if it has the new id of the row that it named; or, naming none, is as it was."""
    workspace.run("""
        CREATE OR REPLACE TABLE unproved_links AS
        WITH due AS (
            SELECT p.new AS n, link, slot, is_nested, target IS NULL AS is_plain,
                if(is_plain, value, i.id) AS value
            FROM old_edges e JOIN pairs p ON p.old = e.n
            LEFT JOIN pairs t ON t.old = target LEFT JOIN new_ids i ON i.n = t.new AND i.field = e.field
        )
        SELECT old, new, link FROM (
            SELECT DISTINCT n AS new, link FROM due a FULL JOIN new_edges b USING (n, link, slot)
            WHERE coalesce(a.value <> b.value, true) OR a.is_nested OR (is_plain AND b.target NOT NULL)
        ) JOIN pairs USING (new)
    """)
