"""Claude: the conversations of its data export."""
