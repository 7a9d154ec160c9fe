"""Migrations that are drawn from a seed, right or with one fault. Nothing here knows how parity decides."""
