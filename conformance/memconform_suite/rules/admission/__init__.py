"""Rules of the `admission` family."""
