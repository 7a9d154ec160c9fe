"""Observations from the real legacy stores: a Claude Code projects folder, Redis and Postgres."""

from memconform.scan.stores import scan_stores

__all__ = ["scan_stores"]
