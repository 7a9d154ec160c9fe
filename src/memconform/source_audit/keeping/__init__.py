"""Keeping the audit's state of all sources, and the evidence of each run."""
