"""Deciding which row after is which row before.

Each stage pairs rows that agree in its columns, in order, and leaves the others to the next, looser stage.
"""

from typing import NamedTuple

from memconform.parity.workspace import Workspace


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
_LEFT = "SELECT * FROM {table} ANTI JOIN pairs ON n = pairs.{column}"
UNPAIRED_OLDS, UNPAIRED_NEWS = (
    _LEFT.format(table="olds", column="old"),
    _LEFT.format(table="news", column="new"),
)


def pair_rows(workspace: Workspace, *, by_id: bool, keeps_ids: bool) -> None:
    """Makes the table `pairs` (old, new, is_guess)."""
    workspace.run("CREATE TABLE pairs (old BIGINT, new BIGINT, is_guess BOOLEAN)")
    most = min(workspace.one(f"SELECT count(*) FROM {table}") for table in ("olds", "news"))
    olds, news = "FROM olds", "FROM news"
    by_content = [
        stage._replace(among=f"{stage.among} AND id = 0") if keeps_ids else stage for stage in _BY_CONTENT
    ]
    for number, stage in enumerate((*_BY_ID * by_id, *by_content)):
        workspace.run(f"""
            INSERT INTO pairs
            SELECT a.n, b.n, a.rivals > 1 OR b.rivals > 1
            FROM ({_ranked(olds, stage)}) a JOIN ({_ranked(news, stage)}) b USING (key, rank)
        """)
        if workspace.one("SELECT count(*) FROM pairs") == most:
            return
        if not number:  # most rows are paired by now, so later stages need not read them again
            workspace.run(f"CREATE TABLE left_olds AS {UNPAIRED_OLDS}")
            workspace.run(f"CREATE TABLE left_news AS {UNPAIRED_NEWS}")
            olds = _LEFT.format(table="left_olds", column="old")
            news = _LEFT.format(table="left_news", column="new")


def _ranked(rows: str, stage: _Stage) -> str:
    rivals = f"count(*) OVER (PARTITION BY {stage.rivals_share})" if stage.rivals_share else "1"
    unique = f"QUALIFY count(*) OVER (PARTITION BY {stage.columns}) = 1" if stage.only_if_unique else ""
    return f"""
        SELECT n, md5_number(concat_ws(' ', {stage.columns})) AS key, {rivals} AS rivals,
            row_number() OVER (PARTITION BY {stage.columns} ORDER BY hidden, n) AS rank
        FROM ({rows}) WHERE {stage.among} {unique}
    """
