"""Rules of the `store` family."""
