"""Baselines: what admission and the audit make of a corpus, recorded so that a later change shows.

Commands, config keys and stored files call a baseline a snapshot. In the code, that word is for a store's.
"""
