"""Letta: its agent files."""
