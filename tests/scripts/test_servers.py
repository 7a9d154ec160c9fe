import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import REPOSITORY

USES_BOTH = """
import os, sys, psycopg, redis
print(redis.Redis.from_url(os.environ["REDIS_URL"]).config_get("dir")["dir"])
with psycopg.connect(os.environ["POSTGRES_URL"]) as connection:
    connection.execute("CREATE EXTENSION vector")
    print(connection.execute("SHOW data_directory").fetchone()[0])
print(redis.Redis.from_url(os.environ["REDIS_URL"]).info()["process_id"])
with psycopg.connect(os.environ["POSTGRES_URL"]) as connection:
    print(connection.execute("SELECT pg_read_file('postmaster.pid')").fetchone()[0].split()[0])
sys.exit(7)
"""


def servers(*arguments, **options):
    command = [sys.executable, REPOSITORY / "scripts" / "servers.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


@pytest.mark.needs("redis-server", "postgres")
def test_a_command_gets_both_servers_and_nothing_is_left():
    done = servers(sys.executable, "-c", USES_BOTH)
    assert done.returncode == 7, done.stderr
    redis_folder, postgres_folder, *process_ids = done.stdout.splitlines()
    assert not Path(redis_folder).exists() and not Path(postgres_folder).exists()
    assert len(process_ids) == 2
    for process_id in process_ids:
        with pytest.raises(ProcessLookupError):
            os.kill(int(process_id), 0)


def test_a_missing_program_is_named(tmp_path):
    done = servers("true", env={"PATH": str(tmp_path)})
    assert (done.returncode, done.stderr) == (2, "error: redis-server is not on PATH\n")
