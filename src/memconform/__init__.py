"""The reference implementation, the readers of real stores and the gate.

Nothing is imported here, so that each module loads only what it uses.
"""
