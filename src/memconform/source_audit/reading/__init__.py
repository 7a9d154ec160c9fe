"""Reading what survives of a session: its transcript, preview rows and vector rows."""
