"""A released import path."""

from memconform.base.redaction import check_password_is_delimited, redacted

__all__ = ["check_password_is_delimited", "redacted"]
