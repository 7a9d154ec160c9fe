"""The records of the adapter contract."""
