"""A Postgres schema for each `workdir`, so that an example meets no other, nor any existing table."""

from urllib.parse import quote, urlsplit

import psycopg

from .hardening import digest


class ScratchSchema:
    def __init__(self, url, workdir):
        parts = urlsplit(url)
        # Left to itself, the driver would fill the gaps from the environment or try the local server.
        if parts.scheme not in ("postgres", "postgresql") or not parts.hostname:
            raise ValueError("give a scratch database as --option url=postgresql://USER@HOST:PORT/DATABASE")
        self._server_url = url
        self._name = f"memconform_{digest(str(workdir))[:24]}"
        self._run(f"CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA IF NOT EXISTS {self._name}")
        setting = quote(f"-csearch_path={self._name},public")
        self.url = f"{url}{'&' if parts.query else '?'}options={setting}"

    def drop(self):
        self._run(f"DROP SCHEMA IF EXISTS {self._name} CASCADE")

    def _run(self, statements):
        with psycopg.connect(self._server_url) as connection:
            # Two jobs that create the extension at once would collide.
            connection.execute(f"SELECT pg_advisory_xact_lock(hashtext('memconform')); {statements}")
