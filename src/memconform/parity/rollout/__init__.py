"""A real rollout: a part of a store, stores that are written to meanwhile, and mending what differs."""
