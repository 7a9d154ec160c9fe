"""The ports of a memory store, and the reference store behind them."""

from memconform.store.database import StoreError
from memconform.store.ports import LifecyclePort, ReadPort, WritePort
from memconform.store.sqlite import Page, SqliteStore

__all__ = ["LifecyclePort", "Page", "ReadPort", "SqliteStore", "StoreError", "WritePort"]
