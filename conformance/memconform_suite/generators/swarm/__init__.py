"""A state machine that writes the histories of a store, in the manner of swarm testing.

Each history draws its own values, sizes and mix of operations, and leaves the others out. With all of them in
each history, deletes would keep the store small and reopening would keep its caches empty. The machine only
remembers roughly what the store holds, so that its steps meet each other's records. The model judges.
"""
