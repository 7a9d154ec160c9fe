"""Observations from the real legacy stores: a Claude Code projects folder, Redis and Postgres."""

from memconform.scan.stores import Scan, scan_stores

__all__ = ["Scan", "scan_stores"]
