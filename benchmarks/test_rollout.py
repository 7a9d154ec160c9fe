"""`--live` beside a writer that lags, and `--recheck` against the full run."""

import json
import os
import random
import sqlite3
import subprocess
import threading
import time
from collections import deque
from contextlib import ExitStack, closing

import psycopg
import pytest

from benchmarks.timing import MEMCONFORM, run
from tests.support.servers import postgres_server_url, postgres_url  # noqa: F401

ROWS, USERS, WRITES_PER_SECOND, LAG = 100_000, 1000, 100, 1.0
RUNS = int(os.environ.get("LIVE_RUNS", "3"))
# Which writes the second store never gets, and the cause that must then come first.
FAULTS = {
    "right": (None, None),
    "missed deletes": (lambda kind, user: kind == "delete", "missed-delete"),
    "missed edits": (lambda kind, user: kind == "edit", "missed-edit"),
    "one user's missed writes": (lambda kind, user: kind == "add" and user == "u7", "missed-write"),
}


class Table:
    def __init__(self, connection, location, name):
        self.connection, self.location, self.name = connection, f"{location}#{name}", name
        self.run("CREATE TABLE {} (id TEXT PRIMARY KEY, user_id TEXT, content TEXT, topic TEXT, made TEXT)")

    def run(self, statement):
        self.connection.execute(statement.format(self.name))

    def fill(self, rows):
        self.run("DELETE FROM {}")
        self.run(f"""
            INSERT INTO {{}}
            WITH RECURSIVE counting(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counting WHERE n < {rows})
            SELECT 'm' || n, 'u' || n % {USERS}, 'Remembers the fact number ' || n || ' about a hobby',
                't' || n % 9, '2026-01-05T10:00:00Z' FROM counting
        """)


@pytest.fixture(params=["SQLite", "Postgres"])
def tables(request, tmp_path):
    with ExitStack() as stack:
        made = []
        for name in "old", "new":
            if request.param == "Postgres":
                location = request.getfixturevalue("postgres_url")
                connection = psycopg.connect(location, autocommit=True)
                connection.execute("SET synchronous_commit = off")
            else:
                location = tmp_path / name
                connection = sqlite3.connect(location, isolation_level=None, check_same_thread=False)
                connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
            made.append(Table(stack.enter_context(closing(connection)), location, name))
        yield request.param, *made


def writes(dice):
    """Each as its kind, its user and its statement. One user in twenty is `u7`."""
    for number, target in enumerate(dice.sample(range(1, ROWS), ROWS - 1)):
        kind, user = dice.choice(("add", "edit", "delete")), f"u{target % USERS}"
        if kind == "add":
            user = "u7" if dice.random() < 0.05 else user
            values = f"'n{number}', '{user}', 'A later fact, number {number}', 't1', '2026-02-01T10:00:00Z'"
            yield kind, user, f"INSERT INTO {{}} VALUES ({values})"
        elif kind == "edit":
            yield (
                kind,
                user,
                f"UPDATE {{}} SET content = 'Now thinks otherwise, {number}' WHERE id = 'm{target}'",
            )
        else:
            yield kind, user, f"DELETE FROM {{}} WHERE id = 'm{target}'"


def write_both(old, new, is_missed, seed, has_begun, is_over):
    late, start = deque(), time.monotonic()
    for number, (kind, user, statement) in enumerate(writes(random.Random(seed))):
        if is_over.wait(max(start + number / WRITES_PER_SECOND - time.monotonic(), 0)):
            return
        old.run(statement)
        if not (missed := bool(is_missed and is_missed(kind, user))):
            late.append((time.monotonic() + LAG, statement))
        if number > WRITES_PER_SECOND and (missed or not is_missed):
            has_begun.set()
        while late and late[0][0] <= time.monotonic():
            new.run(late.popleft()[1])


def live_causes(old, new, is_missed, seed):
    """The verdict, and the causes in their order."""
    old.fill(ROWS)
    new.fill(ROWS)
    has_begun, is_over = threading.Event(), threading.Event()
    writer = threading.Thread(target=write_both, args=(old, new, is_missed, seed, has_begun, is_over))
    writer.start()
    try:
        assert has_begun.wait(60)
        command = [*MEMCONFORM, "parity", old.location, "--after", new.location, "--live", "--settle", "3"]
        done = subprocess.run([*command, "--json", "-"], capture_output=True, text=True)
    finally:
        is_over.set()
        writer.join()
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    return report["verdict"], [cause["cause"] for cause in report["causes"]]


@pytest.mark.parametrize("fault", FAULTS)
def test_beside_a_writer_that_lags(tables, fault, figure):
    (product, old, new), (is_missed, cause) = tables, FAULTS[fault]
    expected = ("failed", [cause]) if cause else ("passed", [])
    found = [live_causes(old, new, is_missed, seed) for seed in range(RUNS)]
    print(*(each for each in found if each != expected))
    figure(f"--live on {product}, {fault}", found.count(expected), f"of {RUNS} verdicts right", at_least=RUNS)


def test_a_recheck_against_the_full_run(tables, figure, tmp_path):
    (product, old, new), listed = tables, tmp_path / "repair.jsonl"
    old.fill(1_000_000)
    new.fill(1_000_000)
    new.run("UPDATE {} SET topic = topic || '!' WHERE id LIKE 'm5__777'")
    command = *MEMCONFORM, "parity", old.location, "--after", new.location
    run(*command, "--repair", listed, exits=1)
    assert len(listed.read_text().splitlines()) == 100
    new.run("UPDATE {} SET topic = rtrim(topic, '!') WHERE id LIKE 'm5__777'")
    full, again = run(*command).seconds, run(*command, "--recheck", listed).seconds
    measure = f"--recheck of 100 in a million on {product}, {again:.1f} s"
    figure(measure, again / full, "x the full run", at_most=0.1)
