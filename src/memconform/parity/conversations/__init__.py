"""Conversations: which rows make one, in which order they are served, and what went wrong with it."""
