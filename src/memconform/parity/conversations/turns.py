"""Each row's conversation and its place in the order, in SQL.

| table | holds |
| `old_cells`, `new_cells` | of each row `n`, its `thread`, its sort keys, and its ids and links |
| `old_turns`, `new_turns` | its `thread`; its `turn` among all rows; and `tie`, equal where no key decides |

`text_turn` is the rank where numbers and times that are held as text are sorted so.
"""

from dataclasses import replace

import msgspec

from memconform.parity.cells import Cells
from memconform.parity.conversations.ordering import DESCENDING, FILE, Ordering
from memconform.parity.conversations.plan import OrderPlan, order_plan, renames
from memconform.parity.links import links_of, want_links
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.side import Side
from memconform.stores.sorting import AsText, sorts_as_text

_WORDS = ("old", "new")
_FEWEST_COUNTED = 3  # in two messages, a flag would look like a position


def read_structure(mapping: Mapping, sides: tuple[Side, Side]) -> OrderPlan:
    """Makes the tables. Where there is no order to compare, those of turns are empty."""
    plan, became = order_plan(mapping, sides), renames(mapping)
    orderings, inherited = (
        list(plan.sides),
        [became[name] for name in plan.sides[BEFORE].counters if name in became],
    )
    as_text: dict[str, AsText] = {}
    for at, (side, word) in enumerate(zip(sides, _WORDS, strict=True)):
        cells, ordering = Cells(side, f"{word}_cells"), orderings[at]
        keys = _want_keys(cells, ordering, inherited * (at == AFTER)) if plan.is_compared else {}
        cells.columns["thread"] = _thread(cells, ordering)
        spellings = _want_spellings(cells, ordering, keys)
        want_links(mapping, at, cells)
        if plan.is_compared or links_of(mapping):
            cells.read()
        if plan.is_compared:
            found = ordering.position or became.get(orderings[BEFORE].position or "") if at == AFTER else None
            orderings[at] = _with_position(cells, ordering, keys, found if found in keys else None)
            used = spellings.keys() & {name.removesuffix(DESCENDING) for name in orderings[at].by}
            as_text = {name: sorts_as_text(side.source, name) or "maybe" for name in sorted(used)}
            _sort(
                cells,
                word,
                orderings[at],
                keys,
                {name: spellings[name] for name in used},
                by_content=plan.has_new_names,
            )
        else:
            side.workspace.run(f"CREATE TABLE {word}_turns (n INTEGER, thread UBIGINT, turn INTEGER)")
    return replace(plan, sides=(orderings[BEFORE], orderings[AFTER]), as_text=as_text)


def with_position(side: Side, ordering: Ordering) -> Ordering:
    """Find the position field of one side alone, as a snapshot needs."""
    if not (ordering.counters and ordering.evidence != "none"):
        return msgspec.structs.replace(ordering, counters=())
    cells = Cells(side, "counted")
    keys = _want_keys(cells, ordering, [])
    cells.columns["thread"] = _thread(cells, ordering)
    cells.read()
    return msgspec.structs.replace(_with_position(cells, ordering, keys, None), counters=())


def _thread(cells: Cells, ordering: Ordering) -> str:
    """NULL for a row that is in no conversation."""
    named = [cells.cell(name) for name in ordering.conversation]
    thread = f"hash(0{''.join(f', hash(digest({cell}))' for cell in named)})"
    if kind := cells.side.layout.kind:
        thread = f"if({cells.cell(kind)} IS NULL, {thread}, NULL)"
    needed = named if ordering.evidence == "declared" else named[-1:] * (ordering.evidence != "speaker")
    return f"if(coalesce({', '.join(needed)}) IS NULL, NULL, {thread})" if needed else thread


def _want_keys(cells: Cells, ordering: Ordering, more: list[str]) -> dict[str, list[str]]:
    """The columns to sort by, for each field. What the user names may also be text, such as a ULID."""
    keys: dict[str, list[str]] = {}
    for name in dict.fromkeys(
        each.removesuffix(DESCENDING) for each in (*ordering.by, *ordering.counters, *more)
    ):
        if name == FILE and name not in cells.side.names:
            continue
        cell = cells.cell(name)
        time = f"epoch_us(try_cast({cell} AS TIMESTAMPTZ))"
        ways = [f"coalesce(try_cast({cell} AS DOUBLE), {time})"]
        if ordering.given:
            ways += [f"try_cast({cell} AS HUGEINT)", f"if({time} IS NULL, {cell}, NULL)"]
        keys[name] = [f"key{len(keys)}_{at}" for at in range(len(ways))]
        cells.columns |= zip(keys[name], ways, strict=True)
    return keys


def _want_spellings(cells: Cells, ordering: Ordering, keys: dict[str, list[str]]) -> dict[str, str]:
    """The column with its text, for each of these fields that the store may sort as text."""
    spellings = {}
    for name in keys:
        types = {type(row[name]) for row in cells.side.sample if row.get(name) is not None}
        if str in types and name not in ordering.cast and sorts_as_text(cells.side.source, name):
            spellings[name] = f"{keys[name][0]}_text"
            cells.columns[spellings[name]] = cells.cell(name, None if types == {str} else _only_text)
    return spellings


def _only_text(value: object) -> str | None:
    """SQLite sorts numbers before all texts."""
    return "" if type(value) in (int, float) else value if type(value) is str else None


def _with_position(
    cells: Cells, ordering: Ordering, keys: dict[str, list[str]], known: str | None
) -> Ordering:
    """Whatever its name, a field is a position if it counts the messages of most conversations."""

    def counts(key: str) -> bool:
        is_run = f"max({key}) - min({key}) + 1 = rows AND 2 * sum({key}) = (min({key}) + max({key})) * rows"
        runs = f"SELECT count(*) AS rows, {is_run} AS is_run FROM {cells.table} GROUP BY thread"
        return bool(
            cells.side.workspace.one(
                f"SELECT avg(is_run::INTEGER) > 0.5 FROM ({runs}) WHERE rows >= {_FEWEST_COUNTED}"
            )
        )

    if ordering.given is not None or ordering.position:
        return ordering
    found = known or next((name for name in ordering.counters if counts(keys[name][0])), None)
    return msgspec.structs.replace(ordering, position=found)


def _sort(
    cells: Cells,
    word: str,
    ordering: Ordering,
    keys: dict[str, list[str]],
    spellings: dict[str, str],
    *,
    by_content: bool,
) -> None:
    by = _columns(ordering, keys)
    as_text = _columns(ordering, keys | {name: [text, *keys[name]] for name, text in spellings.items()})
    text_turn = (
        f"rank() OVER (ORDER BY {', '.join(key + way for key, way in as_text)})" if spellings else "NULL"
    )
    turn = f"row_number() OVER (ORDER BY {''.join(f'{key}{way}, ' for key, way in by)}n)" if by else "n"
    tie = f"hash(0{''.join(f', hash({key})' for key, _ in by)})"
    turns = f"SELECT n, thread, {turn}::INTEGER AS turn, {tie} AS tie"
    turns += f", {text_turn}::INTEGER AS text_turn FROM {cells.table}"
    if by_content:
        # Equal messages are paired by their turns, so conversations with new names must line up too.
        place = "row_number() OVER (PARTITION BY thread ORDER BY turn)"
        turns = f"""
            SELECT n, thread, tie, text_turn,
                row_number() OVER (ORDER BY content, thread, turn)::INTEGER AS turn
            FROM (
                SELECT *, bit_xor(hash(hash(text, place))) OVER (PARTITION BY thread) AS content
                FROM (SELECT t.*, text, {place} AS place FROM ({turns}) t JOIN {word}s USING (n))
            )
        """
    cells.side.workspace.run(f"CREATE TABLE {word}_turns AS {turns}")


def _columns(ordering: Ordering, keys: dict[str, list[str]]) -> list[tuple[str, str]]:
    """Each with its direction."""
    return [
        (key, " DESC" * name.endswith(DESCENDING))
        for name in ordering.by
        for key in keys.get(name.removesuffix(DESCENDING), ["n"])
    ]
