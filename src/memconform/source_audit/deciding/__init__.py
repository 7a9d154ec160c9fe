"""Deciding what was lost of one source, and whether a new observation replaces the old one."""
