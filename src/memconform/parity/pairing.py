"""Deciding which row after is which row before.

Each stage pairs rows that agree in its columns, in order, and leaves the others to the next, looser stage.

| table | holds |
| `olds`, `news` | the keys of all rows |
| `equals` | the pairs in which all keys agree; most rows are in one |
| `left_olds`, `left_news`, `loose_pairs` | the other rows, and their pairs |
| `pairs` | both kinds: `old`, `new`, `is_guess` |
| `moves` | how many `rows` that somebody saw went from the scope `was` to `now` |
| `told_apart` | for equal rows before that their links tell apart, a `likeness` |
| `copies` | the rows after that have no partner, or whose text is not their partner's |
"""

from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from memconform.parity.conversations.losses import pair_twins_by_order
from memconform.parity.keys import TABLES, fields_hash
from memconform.parity.links import follow_links, links_of
from memconform.parity.mapping import Mapping
from memconform.parity.side import Side
from memconform.parity.values import ValueComparer, text_fingerprint


class _Stage(NamedTuple):
    columns: str
    among: str = "true"
    rivals_share: str | None = None  # where several rows have these columns, the pair is only a guess
    only_if_unique: bool = False


_BY_ID = (
    _Stage("id, owner, hidden, text, meaning", "id <> 0"),
    _Stage("id, owner, text", "id <> 0", "id, owner"),
    _Stage("id, owner", "id <> 0", "id, owner"),
    _Stage("id, text", "id <> 0", "id"),
    _Stage("id", "id <> 0", "id"),
)
_BY_CONTENT = (
    _Stage("owner, hidden, text, meaning, dimensions, near0, near1"),
    _Stage("owner, hidden, text, meaning"),
    # Two swapped owners may share a text, and then only the other fields tell whose row is whose.
    _Stage("text, meaning", "meaning <> 0", only_if_unique=True),
    _Stage("owner, text"),
    _Stage("text, meaning"),
    _Stage("text"),
    _Stage("owner, gist, meaning"),
    _Stage("owner, gist"),
    _Stage("owner, meaning", "meaning <> 0", only_if_unique=True),
)

PAIRED = "pairs JOIN olds a ON a.n = old JOIN news b ON b.n = new"
LOOSELY_PAIRED = "loose_pairs JOIN left_olds a ON a.n = old JOIN left_news b ON b.n = new"
UNPAIRED_OLDS = "SELECT * FROM left_olds ANTI JOIN loose_pairs ON n = old"
UNPAIRED_NEWS = "SELECT * FROM left_news ANTI JOIN loose_pairs ON n = new"


def pair_rows(mapping: Mapping, sides: tuple[Side, Side]) -> None:
    """Equal rows are paired in the order of `old_turns` and `new_turns`."""
    workspace, by_id = sides[0].workspace, mapping.after.shared_id is not None
    among = " AND id = 0" * mapping.keeps_ids
    by_content = [stage._replace(among=stage.among + among) for stage in _BY_CONTENT]
    strictest = (_BY_ID if by_id else by_content)[0]
    keys = strictest.columns.replace("meaning", "rest").split(", ")
    key = f"hash({', '.join(keys)})"
    twins = " UNION ALL ".join(
        f"(SELECT {key} FROM {table} GROUP BY 1 HAVING count(*) > 1)" for table in TABLES
    )
    workspace.run(f"CREATE TABLE twins AS {twins}")
    is_single = f" AND {key} NOT IN (FROM twins)" * workspace.one("SELECT count(*) > 0 FROM twins")
    olds, news = (f"FROM {table} WHERE {strictest.among}{is_single}" for table in TABLES)
    workspace.run(f"""
        CREATE TABLE equals AS
        SELECT a.n AS old, b.n AS new, false AS is_guess, a.hidden, a.scope AS was, b.scope AS now
        FROM ({olds}) a JOIN ({news}) b USING ({", ".join(keys)})
    """)
    workspace.run("""
        CREATE TABLE left_olds AS FROM olds ANTI JOIN equals ON n = old;
        CREATE TABLE left_news AS FROM news ANTI JOIN equals ON n = new;
        CREATE TABLE loose_pairs (old INTEGER, new INTEGER, is_guess BOOLEAN);
        CREATE TABLE told_apart (n INTEGER, likeness UBIGINT);
        CREATE VIEW pairs AS FROM loose_pairs UNION ALL SELECT old, new, is_guess FROM equals
    """)
    for side, rows in zip(sides, ("FROM left_olds", "FROM left_news"), strict=True):
        side.prefetch(rows)
    # A row with only one namesake ends up with it, whichever stage pairs them, so Python need not read it.
    only_id, only_text = (
        _Stage(*stage, only_if_unique=True) for stage in (("id", "id <> 0"), ("text", "true" + among))
    )
    twins_in_order = by_content[0]._replace(columns=by_content[0].columns.replace("meaning", "rest"))
    _pair_loosely(mapping, sides, [*(only_id, *_BY_ID) * by_id, only_text, twins_in_order, *by_content])
    follow_links(workspace, mapping)
    if not links_of(mapping):  # links say more
        pair_twins_by_order(workspace)
    workspace.run(f"""
        CREATE TABLE moves AS SELECT was, now, hidden, count(*) AS rows FROM (
            SELECT was, now, hidden FROM equals WHERE NOT hidden
            UNION ALL SELECT a.scope, b.scope, b.hidden FROM {LOOSELY_PAIRED} WHERE NOT a.hidden
        ) GROUP BY ALL;
        CREATE TABLE copies AS SELECT *, true AS is_extra FROM ({UNPAIRED_NEWS})
        UNION ALL SELECT b.*, false FROM {LOOSELY_PAIRED} WHERE a.text <> b.text
    """)


def _pair_loosely(mapping: Mapping, sides: tuple[Side, Side], stages: list[_Stage]) -> None:
    workspace, unpaired, has_meanings = sides[0].workspace, [UNPAIRED_OLDS, UNPAIRED_NEWS], False
    most = workspace.one("SELECT least((SELECT count(*) FROM left_olds), (SELECT count(*) FROM left_news))")
    for stage in stages:
        if workspace.one("SELECT count(*) FROM loose_pairs") == most:
            return
        if "meaning" in stage.columns and not has_meanings:
            for at, rows in enumerate(unpaired):
                columns = {"n": "INTEGER", "meaning": "UBIGINT", "gist": "UBIGINT"}
                workspace.fill(f"meanings{at}", columns, _meanings(mapping, sides[at], at, rows))
            unpaired = [f"FROM ({rows}) JOIN meanings{at} USING (n)" for at, rows in enumerate(unpaired)]
            has_meanings = True
        pairing = _unique_pairs(unpaired, stage) if stage.only_if_unique else _pairs_in_order(unpaired, stage)
        workspace.run(f"INSERT INTO loose_pairs {pairing}")


def _meanings(mapping: Mapping, side: Side, at: int, rows: str) -> Iterator[tuple[int, int, int]]:
    """An empty gist pairs nothing."""
    for number, row in side.rows(rows):
        text = row.fields.get(mapping.sides[at].text)
        gist = type(text) is str and text_fingerprint(text)
        yield (
            number,
            fields_hash(mapping, at, row.fields, ValueComparer.meaning),
            xxh3_64_intdigest(gist.encode()) if gist else at,
        )


def _unique_pairs(sides: list[str], stage: _Stage) -> str:
    # A row before is its number, and a row after is below zero.
    both = f"SELECT n AS m, * FROM ({sides[0]}) UNION ALL SELECT -1 - n, * FROM ({sides[1]})"
    return f"""
        SELECT max(m) AS old, -1 - min(m) AS new, false AS is_guess
        FROM ({both}) WHERE {stage.among} GROUP BY {stage.columns}
        HAVING count(*) = 2 AND max(m) >= 0 AND min(m) < 0
    """


def _pairs_in_order(sides: list[str], stage: _Stage) -> str:
    rivals = f"count(*) OVER (PARTITION BY {stage.rivals_share})" if stage.rivals_share else "1"
    olds, news = (
        f"""
        SELECT n, md5_number(concat_ws(' ', {stage.columns})) AS key, {rivals} AS rivals,
            row_number() OVER (PARTITION BY {stage.columns} ORDER BY hidden, turn, n) AS rank
        FROM ({rows}) LEFT JOIN {turns} USING (n) WHERE {stage.among}
        """
        for rows, turns in zip(sides, ("old_turns", "new_turns"), strict=True)
    )
    return f"SELECT a.n, b.n, a.rivals > 1 OR b.rivals > 1 FROM ({olds}) a JOIN ({news}) b USING (key, rank)"
