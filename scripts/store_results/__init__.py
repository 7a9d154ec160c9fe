"""Checks real stores, runs the reproduction of each fault, and writes docs/stores.md."""
