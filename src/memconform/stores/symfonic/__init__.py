"""symfonic, the legacy store."""
