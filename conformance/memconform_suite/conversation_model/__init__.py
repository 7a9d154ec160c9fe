"""What a conversation store must hold, as a plain model."""
