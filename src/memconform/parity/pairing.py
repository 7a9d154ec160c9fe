"""Deciding which row after is which row before.

Each stage pairs rows that agree in its columns, in order, and leaves the others to the next, looser stage.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from memconform.parity.workspace import Workspace

# Given a side and the numbers of some rows: each number, with a hash of the gist of that row's text.
Gists = Callable[[int, Iterable[int]], Iterable[tuple[int, int]]]


class _Stage(NamedTuple):
    columns: str
    among: str = "true"
    rivals_share: str | None = None  # where several rows have these columns, the pair is only a guess
    only_if_unique: bool = False


_BY_ID = (
    _Stage("id, owner, hidden, text, rest", "id <> 0"),
    _Stage("id, owner, text", "id <> 0", "id, owner"),
    _Stage("id, owner", "id <> 0", "id, owner"),
    _Stage("id, text", "id <> 0", "id"),
    _Stage("id", "id <> 0", "id"),
)
_BY_CONTENT = (
    _Stage("owner, hidden, text, rest, dimensions, round(p0, 2), round(p1, 2)"),
    _Stage("owner, hidden, text, rest"),
    # Two swapped owners may share a text, and then only the other fields tell whose row is whose.
    _Stage("text, rest", "rest <> 0", only_if_unique=True),
    _Stage("owner, text"),
    _Stage("text, rest"),
    _Stage("text"),
    _Stage("owner, gist, rest"),
    _Stage("owner, gist"),
    _Stage("owner, rest", "rest <> 0", only_if_unique=True),
)

PAIRED = "pairs JOIN olds a ON a.n = old JOIN news b ON b.n = new"
LOOSELY_PAIRED = "loose_pairs JOIN left_olds a ON a.n = old JOIN left_news b ON b.n = new"
UNPAIRED_OLDS = "SELECT * FROM left_olds ANTI JOIN loose_pairs ON n = old"
UNPAIRED_NEWS = "SELECT * FROM left_news ANTI JOIN loose_pairs ON n = new"


def pair_rows(workspace: Workspace, gists: Gists, *, by_id: bool, keeps_ids: bool) -> None:
    """Makes `pairs` (old, new, is_guess), of `equals` and `loose_pairs`.

    Most rows have just one equal. The others are `left_olds` and `left_news`.
    """
    by_content = [
        stage._replace(among=f"{stage.among} AND id = 0") if keeps_ids else stage for stage in _BY_CONTENT
    ]
    first = _shortcut((_BY_ID if by_id else by_content)[0])
    # A row with only one namesake ends up with it, whichever stage pairs them.
    stages = [
        *(_shortcut(_BY_ID[-1]), *_BY_ID) * by_id,
        _shortcut(by_content[0]._replace(columns="text")),
        *by_content,
    ]
    scopes = ", hidden, max(if(m < 0, NULL, scope)) AS was, max(if(m < 0, scope, NULL)) AS now"
    workspace.run(f"""
        CREATE TABLE equals AS {_unique_pairs(["FROM olds", "FROM news"], first, scopes)};
        CREATE TABLE left_olds AS FROM olds ANTI JOIN equals ON n = old;
        CREATE TABLE left_news AS FROM news ANTI JOIN equals ON n = new;
        CREATE TABLE loose_pairs (old INTEGER, new INTEGER, is_guess BOOLEAN);
        CREATE VIEW pairs AS FROM loose_pairs UNION ALL SELECT old, new, is_guess FROM equals
    """)
    most = workspace.one("SELECT least((SELECT count(*) FROM left_olds), (SELECT count(*) FROM left_news))")
    sides, has_gists = [UNPAIRED_OLDS, UNPAIRED_NEWS], False
    for stage in stages:
        if workspace.one("SELECT count(*) FROM loose_pairs") == most:
            return
        if "gist" in stage.columns and not has_gists:
            sides, has_gists = _with_gists(workspace, sides, stage, gists), True
        pairing = _unique_pairs(sides, stage) if stage.only_if_unique else _pairs_in_order(sides, stage)
        workspace.run(f"INSERT INTO loose_pairs {pairing}")


def _shortcut(stage: _Stage) -> _Stage:
    """It needs no sorting, and makes only pairs that the stages would make."""
    return stage._replace(only_if_unique=True)


def _with_gists(workspace: Workspace, sides: list[str], stage: _Stage, gists: Gists) -> list[str]:
    for side, rows in enumerate(sides):
        numbers = (n for (n,) in workspace.rows(f"SELECT n FROM ({rows}) WHERE {stage.among} ORDER BY n"))
        workspace.fill(f"gists{side}", {"n": "INTEGER", "gist": "UBIGINT"}, gists(side, numbers))
    return [f"FROM ({rows}) LEFT JOIN gists{side} USING (n)" for side, rows in enumerate(sides)]


def _unique_pairs(sides: list[str], stage: _Stage, more: str = "") -> str:
    # A row before is its number, and a row after is below zero.
    both = f"SELECT n AS m, * FROM ({sides[0]}) UNION ALL SELECT -1 - n, * FROM ({sides[1]})"
    return f"""
        SELECT max(m) AS old, -1 - min(m) AS new, false AS is_guess {more}
        FROM ({both}) WHERE {stage.among} GROUP BY {stage.columns}
        HAVING count(*) = 2 AND max(m) >= 0 AND min(m) < 0
    """


def _pairs_in_order(sides: list[str], stage: _Stage) -> str:
    rivals = f"count(*) OVER (PARTITION BY {stage.rivals_share})" if stage.rivals_share else "1"
    olds, news = (
        f"""
        SELECT n, md5_number(concat_ws(' ', {stage.columns})) AS key, {rivals} AS rivals,
            row_number() OVER (PARTITION BY {stage.columns} ORDER BY hidden, n) AS rank
        FROM ({rows}) WHERE {stage.among}
        """
        for rows in sides
    )
    return f"SELECT a.n, b.n, a.rivals > 1 OR b.rivals > 1 FROM ({olds}) a JOIN ({news}) b USING (key, rank)"
