"""Live stores as sources of rows. Each store's connector is found through an entry point."""

from memconform.connectors.registry import source_of
from memconform.stores.connector import Connector

__all__ = ["Connector", "source_of"]
