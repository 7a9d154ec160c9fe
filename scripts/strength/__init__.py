"""Commands that measure the suite itself. They are too slow for CI; docs/strength.md has their figures."""
