"""Checks the adapters in examples/stores, and writes docs/stores.md from the results."""
