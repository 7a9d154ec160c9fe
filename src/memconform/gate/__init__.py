"""The gate: a list of parts, their policy, and one verdict."""
