"""Overlapping calls and kills: a history is recorded first, and judged afterwards."""
