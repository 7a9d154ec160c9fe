"""Reaching an adapter: in this process, in a worker, or as a command that speaks JSON lines."""
