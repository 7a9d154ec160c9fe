"""Parity for terminals, CI servers and browsers. Causes come first."""
