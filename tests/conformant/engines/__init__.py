"""Correct stores that are built as real engines are. They were written from the docs alone."""

from tests.conformant.engines.log import LogStore
from tests.conformant.engines.slots import SlotStore
from tests.conformant.engines.sql import SqlStore
from tests.conformant.engines.vectors import VectorStore

ENGINES = (LogStore, SqlStore, SlotStore, VectorStore)
