"""A model of the legacy systems: the oracle for what they served and what they lost."""
