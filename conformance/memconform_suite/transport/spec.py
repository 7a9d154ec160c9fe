"""Naming an adapter."""

import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Final

from memconform.base import redaction
from memconform.base.errors import InputError

DEFAULT_TIMEOUT: Final = 30.0

_FACTORY = re.compile(r"\S+:[\w.]+")
_FILE = re.compile(r".+\.py:[\w.]+")  # its path may hold spaces


@dataclass(frozen=True)
class AdapterSpec:
    """A Python factory (`module:factory` or `file.py:factory`), or a command that speaks JSON lines."""

    factory: str | None = None
    command: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT  # seconds, for one call
    written_by: "AdapterSpec | None" = None  # an older version, whose folders this one must take over
    pythonpath: tuple[str, ...] = ()  # folders from which a factory imports, before all others

    def __post_init__(self) -> None:
        if (self.factory is None) == (self.command is None):
            raise InputError("name either an adapter or an --exec command, but not both")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"the timeout must be a number of seconds above 0, not {self.timeout}")
        redaction.remember_secrets(self.factory or self.command or "")
        _remember_secrets("", self.options)

    def __getstate__(self) -> tuple[dict[str, Any], redaction.Secrets]:
        """A job in another process describes failures too, so it must know what to hide."""
        return self.__dict__, redaction.remembered()

    def __setstate__(self, state: tuple[dict[str, Any], redaction.Secrets]) -> None:
        self.__dict__.update(state[0])
        redaction.remember_all(state[1])

    def upgrading(self, old: str | None) -> "AdapterSpec":
        """With `old`, a factory if it looks like one or else a command, which gets the same options."""
        if old is None:
            return self
        is_factory = _FACTORY.fullmatch(old) or (
            _FILE.fullmatch(old) and Path(old.rpartition(":")[0]).is_file()
        )
        factory, command = (old, None) if is_factory else (None, old)
        return replace(
            self, written_by=AdapterSpec(factory, command, self.options, self.timeout, None, self.pythonpath)
        )

    @property
    def name(self) -> str:
        return redaction.without_secrets(self.factory or "") or redaction.redacted_message(self.command or "")

    @property
    def public_options(self) -> dict[str, Any]:
        """The options without their secrets, since reports and saved failures get passed around."""
        return {key: _public(key, value) for key, value in self.options.items()}

    def command_line(self) -> str:
        """The arguments of `memconform check` that name this adapter."""
        words = [self.name] if self.factory else ["--exec", self.name]
        if self.written_by:
            words += ["--written-by", self.written_by.name]
        for key, value in self.public_options.items():
            words += ["--option", f"{key}={value}"]
        for folder in self.pythonpath:
            words += ["--pythonpath", folder]
        if self.timeout != DEFAULT_TIMEOUT:
            words += ["--timeout", f"{self.timeout:g}"]
        return shlex.join(words)


def _remember_secrets(key: object, value: Any) -> None:
    if isinstance(value, Mapping):
        for name, item in value.items():
            _remember_secrets(key if redaction.is_secret_name(str(key)) else name, item)
    elif isinstance(value, list | tuple):
        for item in value:
            _remember_secrets(key, item)
    elif value is not None and not isinstance(value, bool):
        redaction.remember_secrets(str(value), str(key))


def _public(key: object, value: Any) -> Any:
    if redaction.is_secret_name(str(key)):
        return redaction.HIDDEN
    if isinstance(value, Mapping):
        return {str(name): _public(name, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_public(key, item) for item in value]
    is_json = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else redaction.redacted_message(str(value))
