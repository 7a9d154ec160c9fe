"""The JSON-lines protocol of `--exec`, for adapters in any language."""
