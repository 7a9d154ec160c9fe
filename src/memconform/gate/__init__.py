"""Parity, snapshots and policy: the parts that know both the reference and the suite."""
