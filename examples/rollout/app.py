"""An application that moves its memories into a shared table, where each user belongs to an org."""

import csv
import sqlite3
import sys
from pathlib import Path

ORGS = {
    row["before.user"]: row["after.org"]
    for row in csv.DictReader(Path("owners.csv").read_text().splitlines())
}
HOBBIES = ["keeps bees", "plays the oboe", "repairs radios", "grows chillies"]

old, new = sqlite3.connect("old.db"), sqlite3.connect("new.db")


def start() -> None:
    old.execute("CREATE TABLE memories (id TEXT PRIMARY KEY, user_id TEXT, text TEXT)")
    rows = [(f"{user}-{n}", user, f"{user} {hobby}") for user in ORGS for n, hobby in enumerate(HOBBIES)]
    old.executemany("INSERT INTO memories VALUES (?, ?, ?)", rows)
    new.execute(
        "CREATE TABLE documents (id TEXT PRIMARY KEY, collection TEXT, org_id TEXT, user_id TEXT, text TEXT)"
    )
    new.execute("INSERT INTO documents VALUES ('faq-1', 'help', NULL, NULL, 'How to reset a password')")


def copy_row(id: str) -> None:
    for user, text in old.execute("SELECT user_id, text FROM memories WHERE id = ?", [id]).fetchall():
        new.execute("REPLACE INTO documents VALUES (?, 'memories', ?, ?, ?)", [id, ORGS[user], user, text])


def copy(org: str) -> None:
    for id, user in old.execute("SELECT id, user_id FROM memories").fetchall():
        if ORGS[user] == org:
            copy_row(id)


def serve() -> None:
    """It writes to both stores, but forgets to repeat a delete."""
    old.execute("INSERT INTO memories VALUES ('cy-4', 'cy', 'cy learns Finnish')")
    copy_row("cy-4")
    old.execute("DELETE FROM memories WHERE id = 'ann-0'")


if __name__ == "__main__":
    with old, new:
        globals()[sys.argv[1]](*sys.argv[2:])
