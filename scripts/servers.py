"""Throwaway Redis and Postgres servers on free loopback ports.

    python scripts/servers.py COMMAND...   run COMMAND with REDIS_URL and POSTGRES_URL set, then stop both
    python scripts/servers.py              print the two settings and wait for Ctrl-C

`redis-server`, `initdb` and `postgres` (with pgvector) come from PATH. Nothing is kept afterwards.
"""

import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
import redis

HOST = "127.0.0.1"
START_SECONDS = 120
PORT_ATTEMPTS = 3


class ServerError(Exception):
    """A server could not be started."""


@contextmanager
def redis_server() -> Iterator[str]:
    """The URL of an empty Redis that asks for a password."""
    password = secrets.token_hex(12)
    with tempfile.TemporaryDirectory(prefix="memconform-redis-") as folder:
        settings = Path(folder, "redis.conf")
        settings.write_text(f'bind {HOST}\nsave ""\nrequirepass {password}\n')

        def url(port: int) -> str:
            return f"redis://:{password}@{HOST}:{port}/0"

        def ping(port: int) -> None:
            with redis.Redis.from_url(url(port), socket_timeout=5) as client:
                client.ping()

        command = [_program("redis-server"), str(settings), "--port"]
        with _serving(command, Path(folder), ping, signal.SIGTERM) as port:
            yield url(port)


@contextmanager
def postgres_server() -> Iterator[str]:
    """The URL of an empty Postgres database, as a superuser with a password."""
    password = secrets.token_hex(12)
    account = _unprivileged_account()
    with tempfile.TemporaryDirectory(prefix="memconform-postgres-") as folder:
        _create_cluster(Path(folder), password, account)

        def url(port: int) -> str:
            return f"postgresql://legacy:{password}@{HOST}:{port}/postgres"

        def ping(port: int) -> None:
            psycopg.connect(url(port), connect_timeout=5).close()

        command = [_program("postgres"), "-D", "data", "-h", HOST, "-k", "", "-F", "-p"]
        # SIGINT is Postgres's fast shutdown; after SIGTERM it would wait for every client to leave.
        with _serving(command, Path(folder), ping, signal.SIGINT, **account) as port:
            yield url(port)


@contextmanager
def mongodb_server() -> Iterator[str]:
    """The URL of an empty MongoDB, as a superuser with a password."""
    import pymongo

    password = secrets.token_hex(12)
    with tempfile.TemporaryDirectory(prefix="memconform-mongodb-") as folder:

        def add_user(port: int) -> None:  # until it has one, it lets a client on the same machine do this
            with pymongo.MongoClient(HOST, port) as client:
                client.admin.command("createUser", "legacy", pwd=password, roles=["root"])

        options = [
            "--dbpath=.",
            "--auth",
            f"--bind_ip={HOST}",
            "--nounixsocket",
            "--wiredTigerCacheSizeGB=0.25",
        ]
        command = [_program("mongod"), *options, "--setParameter=ttlMonitorEnabled=false", "--port"]
        with _serving(command, Path(folder), add_user, signal.SIGKILL) as port:
            yield f"mongodb://legacy:{password}@{HOST}:{port}"


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise ServerError(f"{name} is not on PATH")


def _unprivileged_account() -> dict[str, Any]:
    """Arguments for `subprocess`, since Postgres refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _create_cluster(folder: Path, password: str, account: dict[str, Any]) -> None:
    (folder / "password").write_text(password)
    initdb = _program("initdb")
    options = ["--username=legacy", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
    try:
        if account:
            for path in (folder, folder / "password"):
                os.chown(path, account["user"], account["group"])
        done = subprocess.run(
            [initdb, *options, "--no-locale", "--no-sync", "data"],
            cwd=folder,
            capture_output=True,
            text=True,
            **account,
        )
    except PermissionError:
        raise ServerError(
            f"the user nobody cannot run {initdb} in {folder}; both must be open to all"
        ) from None
    if done.returncode:
        raise ServerError(f"initdb failed:\n{done.stderr}")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


@contextmanager
def _serving(
    command: list[str], folder: Path, ping: Callable[[int], None], stop: signal.Signals, **account: Any
) -> Iterator[int]:
    """Runs the command, with a port as its last argument, and gives that port once the server answers."""
    log = folder / "server.log"
    for _ in range(PORT_ATTEMPTS):  # another process may take a free port before the server binds it
        port = _free_port()
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*command, str(port)],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # a Ctrl-C that is meant for COMMAND must not stop the server
                **account,
            )
        try:
            if _comes_up(process, port, ping, log):
                yield port
                return
        finally:
            _stop(process, stop)
    raise ServerError(f"{command[0]} did not start:\n{log.read_text(errors='replace')}")


def _comes_up(process: subprocess.Popen[bytes], port: int, ping: Callable[[int], None], log: Path) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        # Each server logs this once it holds the port, so we never knock on another's.
        if re.search(b"eady to accept connections|Waiting for connections", log.read_bytes()):
            with suppress(redis.RedisError, psycopg.OperationalError):
                ping(port)
                return True
        time.sleep(0.05)
    return False


def _stop(process: subprocess.Popen[bytes], stop: signal.Signals) -> None:
    process.send_signal(stop)
    try:
        process.wait(timeout=30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def main(command: list[str]) -> int:
    if command[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with redis_server() as redis_url, postgres_server() as postgres_url:
            settings = {"REDIS_URL": redis_url, "POSTGRES_URL": postgres_url}
            if command:
                return subprocess.run(command, env=os.environ | settings).returncode
            print(*(f"export {name}={url}" for name, url in settings.items()), sep="\n", flush=True)
            while True:
                signal.pause()
    except KeyboardInterrupt:
        return 130
    except (ServerError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
