"""The session services of Google's Agent Development Kit."""
