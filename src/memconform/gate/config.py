"""The gate's config: `memconform.toml`, or `[tool.memconform]` in `pyproject.toml`."""

from functools import cache
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec.structs import fields

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_toml
from memconform.base.handwritten import Section, checked
from memconform.gate.part import AnyPart, all_parts, running_order
from memconform.gate.values import Name, Seconds, expanded
from memconform_suite.transport.spec import DEFAULT_TIMEOUT, AdapterSpec

FORMAT = "memconform-config"
LARGEST_FILE = MIB
CONFIG_NAME = "memconform.toml"
PROJECT_NAME = "pyproject.toml"


class AdapterConfig(Section, frozen=True):
    factory: Name | None = None
    exec: Name | None = None
    options: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    timeout: Seconds = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        if (self.factory is None) == (self.exec is None):
            raise ValueError("give either factory or exec")

    def to_spec(self) -> AdapterSpec:
        options = {key: expanded(value) for key, value in self.options.items()}
        return AdapterSpec(self.factory, self.exec, options, self.timeout)


class Policy(Section, frozen=True):
    """`config_type` adds the keys of every part."""

    def __post_init__(self) -> None:
        for part in all_parts():
            self.of(part)  # each part validates its own keys

    def of(self, part: type[AnyPart]) -> Section:
        return part.policy_type(**{key: getattr(self, key) for key in part.policy_type.__struct_fields__})


class Config(Section, frozen=True):
    """`config_type` adds a table for every part."""

    policy: Policy
    adapter: AdapterConfig | None = None

    @property
    def settings(self) -> dict[type[AnyPart], Section]:
        """The table of each part that is to run, in running order."""
        return {part: table for part in running_order() if (table := getattr(self, part.name)) is not None}

    def __post_init__(self) -> None:
        settings = self.settings
        if not settings:
            raise ValueError(f"nothing would be checked; add any of {', '.join(map(_table, all_parts()))}")
        if self.adapter and not any(part.uses_adapter(table) for part, table in settings.items()):
            raise ValueError("no part would use [adapter]; add a part that checks it, or remove it")
        for part in settings:
            for needed in part.needs:
                if getattr(self, needed) is None:
                    raise ValueError(f"{_table(part)} needs [{needed}]")
        # A demand on a part that does not run could never fail. An `allow_` key makes no demand.
        for key in fields(self.policy):
            owners = [part for part in all_parts() if key.name in part.policy_type.__struct_fields__]
            is_demand = getattr(self.policy, key.name) != key.default and not key.name.startswith("allow_")
            if is_demand and settings.keys().isdisjoint(owners):
                raise ValueError(f"policy.{key.name} needs {' or '.join(map(_table, owners))}")


@cache
def config_type(parts: tuple[type[AnyPart], ...]) -> type[Config]:
    keys = {key.name: (key.name, key.type, key.default) for part in parts for key in fields(part.policy_type)}
    policy = msgspec.defstruct("Policy", list(keys.values()), bases=(Policy,))
    tables: list[Any] = [(part.name, part.settings_type | None, None) for part in parts]
    tables.append(("policy", policy, policy()))
    return cast(type[Config], msgspec.defstruct("Config", tables, bases=(Config,)))


def _table(part: type[AnyPart]) -> str:
    return f"[{part.name}]"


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


def has_tool_table(content: dict[str, Any]) -> bool:
    return isinstance(content.get("tool"), dict) and "memconform" in content["tool"]


def read_config(path: Path) -> Config:
    content: Any = read_toml(path, LARGEST_FILE)
    if has_tool_table(content):
        outside = [part for part in all_parts() if part.name in content]
        if outside and path.name != PROJECT_NAME:
            raise InputError(
                f"{path}: {_table(outside[0])} is outside [tool.memconform], and would be ignored"
            )
        content = content["tool"]["memconform"]
    elif path.name == PROJECT_NAME:
        raise InputError(
            f"{path} has no [tool.memconform], and there is no {CONFIG_NAME}; nothing was checked"
        )
    return checked(path, content, FORMAT, config_type(all_parts()))


def require_variables(config: Config) -> None:
    """Report a missing environment variable now, before any part has spent minutes running."""
    options = config.adapter.options if config.adapter else {}
    pending = msgspec.to_builtins([options, *config.settings.values()])
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            expanded(value)
        elif isinstance(value, dict | list | tuple):
            pending += value.values() if isinstance(value, dict) else value
