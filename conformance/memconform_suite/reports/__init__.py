"""Showing results. Text from adapters and data stays text in every report."""
