"""Rules of the `capability` family."""
