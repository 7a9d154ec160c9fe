"""Rules for stores of conversations."""
