"""Rules of the `bridge` family."""
