"""Naming an adapter."""

import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

from memconform.base.errors import InputError

DEFAULT_TIMEOUT: Final = 30.0
HIDDEN: Final = "***"

_SECRET_NAME = re.compile(r"password|passwd|secret|token$|api_?key|credential", re.IGNORECASE)
_SECRET_IN_VALUE = re.compile(r"(://[^/@:\s]*:)\S+(?=@)|(password=)[^\s&]+", re.IGNORECASE)


@dataclass(frozen=True)
class AdapterSpec:
    """A Python factory (`module:factory` or `file.py:factory`), or a command that speaks JSON lines."""

    factory: str | None = None
    command: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT  # seconds, for one call

    def __post_init__(self) -> None:
        if (self.factory is None) == (self.command is None):
            raise InputError("name either an adapter or an --exec command, but not both")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"the timeout must be a number of seconds above 0, not {self.timeout}")

    @property
    def name(self) -> str:
        return self.factory or _without_passwords(self.command or "")

    @property
    def public_options(self) -> dict[str, Any]:
        """The options without their secrets, since reports and saved failures get passed around."""
        return {key: _public(key, value) for key, value in self.options.items()}

    def command_line(self) -> str:
        """The arguments of `memconform check` that name this adapter."""
        words = [self.name] if self.factory else ["--exec", self.name]
        for key, value in self.public_options.items():
            words += ["--option", f"{key}={value}"]
        if self.timeout != DEFAULT_TIMEOUT:
            words += ["--timeout", f"{self.timeout:g}"]
        return shlex.join(words)


def _public(key: object, value: Any) -> Any:
    if _SECRET_NAME.search(str(key)):
        return HIDDEN
    if isinstance(value, Mapping):
        return {str(name): _public(name, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_public(key, item) for item in value]
    is_json = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else _without_passwords(str(value))


def _without_passwords(text: str) -> str:
    return _SECRET_IN_VALUE.sub(lambda found: (found[1] or found[2]) + HIDDEN, text)
