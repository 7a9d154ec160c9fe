"""Hypothesis strategies for cases whose answers are known by construction."""
