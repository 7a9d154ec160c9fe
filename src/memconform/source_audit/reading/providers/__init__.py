"""The programs whose transcripts are read. Each is one file here."""

from typing import Any

from memconform.source_audit.reading.providers.claude_code import ClaudeCode
from memconform.source_audit.reading.providers.codex import Codex
from memconform.source_audit.reading.providers.gemini import Gemini
from memconform.source_audit.reading.providers.provider import Provider

PROVIDERS: tuple[type[Provider], ...] = (Codex, Gemini, ClaudeCode)  # the last takes any file


def provider_of(first_object: dict[str, Any]) -> type[Provider]:
    return next(provider for provider in PROVIDERS if provider.recognizes(first_object))
