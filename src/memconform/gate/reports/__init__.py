"""The gate's verdict for terminals, CI servers and browsers."""
