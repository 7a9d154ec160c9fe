class UsageError(Exception):
    """The suite cannot run as asked: a wrong option, a bad file, an adapter that does not load."""
