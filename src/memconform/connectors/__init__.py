"""Live stores as sources of rows. Each library has one module, found through an entry point."""

from memconform.connectors.connector import Connector, switch_off_telemetry
from memconform.connectors.registry import source_at, source_of

__all__ = ["Connector", "source_at", "source_of", "switch_off_telemetry"]
