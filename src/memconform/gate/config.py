"""The gate's config: `memconform.toml`, or `[tool.memconform]` in `pyproject.toml`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_toml
from memconform.base.handwritten import Section, checked
from memconform.rows import RowMapping
from memconform_suite.contract import FAMILIES, RULESET, STRICT, Level
from memconform_suite.transport.spec import DEFAULT_TIMEOUT

FORMAT = "memconform-config"
LARGEST_FILE = MIB
CONFIG_NAME = "memconform.toml"
PROJECT_NAME = "pyproject.toml"
PARTS = ("conformance", "parity", "audit", "snapshots")

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Name = Annotated[str, msgspec.Meta(min_length=1, pattern=r"^[^\x00]*$")]
Sources = Name | Annotated[tuple[Name, ...], msgspec.Meta(min_length=1)]

_DEMANDS = {
    "require_families": ("conformance",),
    "forbid_skips": ("conformance", "snapshots"),
    "max_excluded": ("parity",),
    "forbid_unused_waivers": ("parity",),
    "max_not_lossless": ("audit",),
}
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}", re.ASCII)


class AdapterConfig(Section, frozen=True):
    factory: Name | None = None
    exec: Name | None = None
    options: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    timeout: Seconds = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        if (self.factory is None) == (self.exec is None):
            raise ValueError("give either factory or exec")


class ConformanceConfig(Section, frozen=True):
    level: Level = STRICT
    profile: str = "default"
    seed: int = 0
    ruleset: int = RULESET
    families: tuple[str, ...] = ()
    known_failures: Name | None = None
    jobs: Positive | None = None


class MappingConfig(Section, frozen=True):
    format: str | None = None
    levels: tuple[str, ...] = ()
    id_field: Name | None = None
    text_field: Name | None = None

    def to_mapping(self) -> RowMapping:
        return RowMapping(self.format, self.levels, self.id_field, self.text_field)


class ParityConfig(Section, frozen=True):
    rows: Sources
    after: Sources | None = None
    waivers: Name | None = None
    family: Literal["admission", "store"] | None = None
    mapping: MappingConfig = MappingConfig()
    after_mapping: MappingConfig = MappingConfig()

    def __post_init__(self) -> None:
        if self.after is None and self.after_mapping != MappingConfig():
            raise ValueError("after_mapping needs after")
        if self.after is not None and self.family:
            raise ValueError("family picks a part of the adapter, which after replaces; give one of them")


class AuditConfig(Section, frozen=True):
    observations: Name | None = None
    transcripts: Name | None = None
    redis: Name | None = None
    postgres: Name | None = None
    prefix: Name = "agentibridge"
    timeout: Seconds = 30.0
    state: Name | None = None
    allow_outside: bool = False
    preview_chars: Positive | None = None
    preview_entries: Positive | None = None
    vector_chars: Positive | None = None
    jobs: Positive | None = None

    def __post_init__(self) -> None:
        if bool(self.observations) == bool(self.transcripts or self.redis or self.postgres):
            raise ValueError("give either observations, or any of transcripts, redis and postgres")

    @property
    def caps(self) -> dict[str, int]:
        names = ("preview_chars", "preview_entries", "vector_chars")
        return {name: cap for name in names if (cap := getattr(self, name)) is not None}


class SnapshotsConfig(Section, frozen=True):
    corpus: Name
    exact: bool = False
    allow_outside: bool = False
    mapping: MappingConfig = MappingConfig()


class Policy(Section, frozen=True):
    require_families: tuple[str, ...] = ()
    forbid_skips: bool = False
    max_excluded: Count | None = None
    forbid_unused_waivers: bool = False
    allow_row_warnings: bool = False
    max_not_lossless: Count | None = None  # None allows no such source

    def __post_init__(self) -> None:
        for family in self.require_families:
            if family not in FAMILIES:
                raise ValueError(f"there is no family {family!r}; choose from {', '.join(FAMILIES)}")


class Config(Section, frozen=True):
    adapter: AdapterConfig | None = None  # None is the reference
    conformance: ConformanceConfig | None = None
    parity: ParityConfig | None = None
    audit: AuditConfig | None = None
    snapshots: SnapshotsConfig | None = None
    policy: Policy = Policy()

    def __post_init__(self) -> None:
        if all(getattr(self, part) is None for part in PARTS):
            raise ValueError(f"nothing would be checked; add any of {', '.join(f'[{p}]' for p in PARTS)}")
        uses_adapter = self.conformance or self.snapshots or (self.parity and self.parity.after is None)
        if self.adapter and not uses_adapter:
            raise ValueError("no part would use [adapter]; add [conformance], or remove it")
        # A demand on a part that does not run would hold whatever happened.
        for key, parts in _DEMANDS.items():
            is_set = getattr(self.policy, key) != getattr(Policy(), key)
            if is_set and all(getattr(self, part) is None for part in parts):
                raise ValueError(f"policy.{key} needs {' or '.join(f'[{part}]' for part in parts)}")


def find_config(given: Path | None) -> Path:
    """The file itself, or the one in the folder given, by default the current one."""
    if given is not None and not given.is_dir():
        return given
    folder = given or Path()
    for path in (folder / CONFIG_NAME, folder / PROJECT_NAME):
        if path.exists():
            return path
    raise InputError(
        f"{folder.absolute()} has neither {CONFIG_NAME} nor {PROJECT_NAME}; "
        "name a config, or try `memconform gate --demo`"
    )


def read_config(path: Path) -> Config:
    content: Any = read_toml(path, LARGEST_FILE)
    tool = content.get("tool")
    if isinstance(tool, dict) and "memconform" in tool:
        if path.name != PROJECT_NAME and (stray := next((part for part in PARTS if part in content), None)):
            raise InputError(f"{path}: [{stray}] is outside [tool.memconform], and would be ignored")
        content = tool["memconform"]
    elif path.name == PROJECT_NAME:
        raise InputError(
            f"{path} has no [tool.memconform], and there is no {CONFIG_NAME}; nothing was checked"
        )
    return checked(path, content, FORMAT, Config)


def require_variables(config: Config) -> None:
    """Tell of a missing variable now, and not after the parts before it have run for minutes."""
    options = config.adapter.options if config.adapter else {}
    pending = msgspec.to_builtins([options, *(getattr(config, part) for part in PARTS)])
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            expanded(value)
        elif isinstance(value, dict | list | tuple):
            pending += value.values() if isinstance(value, dict) else value


def expanded(value: str) -> str:
    """With each `${NAME}` taken from the environment, so that no password need be in the file."""

    def lookup(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        # CI systems hand an absent secret over as an empty one.
        if not (setting := os.environ.get(found[2])):
            raise InputError(f"the config needs the environment variable {found[2]}, which is unset or empty")
        return setting

    return _VARIABLE.sub(lookup, value)
