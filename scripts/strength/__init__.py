"""Commands that measure the suite itself. docs/reference/strength.md has their figures."""
