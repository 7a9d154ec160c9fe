"""What a store should hold, and the judging of its answers against that."""
