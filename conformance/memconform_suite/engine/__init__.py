"""Runs rules against an adapter."""
