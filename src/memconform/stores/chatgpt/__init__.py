"""ChatGPT: the conversations of its data export."""
