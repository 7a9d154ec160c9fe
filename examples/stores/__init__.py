"""Direct and hardened adapters for real memory stores. docs/stores.md has their results."""
