"""Declaring the suite in a user's test file. The adapter's process may import that file, so this is light."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform_suite.contract import RULESET, STRICT, Level
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.transport.spec import DEFAULT_TIMEOUT

__all__ = ["conformance_tests"]


@dataclass(frozen=True, eq=False)
class Declaration:
    adapter: Callable[..., Any] | str | None
    command: str | None
    options: Mapping[str, Any]
    timeout: float
    settings: CheckSettings
    written_by: str | None = None


def conformance_tests(
    adapter: Callable[..., Any] | str | None = None,
    *,
    command: str | None = None,
    options: Mapping[str, Any] | None = None,
    level: Level = STRICT,
    families: Sequence[str] = (),
    seed: int = 0,
    profile: str = "default",
    ruleset: int = RULESET,
    no_skips: bool = False,
    known_failures: str | PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    written_by: str | None = None,
) -> Callable[..., None]:
    """One pytest test for each rule. Assign it to a name that begins with `test_`.

    `adapter` is a factory, or its name as for `memconform check`; `command` is that of `--exec`.
    `written_by` names an older version, as a factory or a command, to check the upgrade from it.
    """
    if (adapter is None) == (command is None):
        raise InputError("give conformance_tests() either an adapter or a command, but not both")
    if not isinstance(written_by, str | None):
        raise InputError('give `written_by` as a name, such as "old.py:Adapter", or as a command')
    settings = CheckSettings(
        level=level,
        families=[families] if isinstance(families, str) else families,
        seed=seed,
        profile=profile,
        ruleset=ruleset,
        no_skips=no_skips,
        known_failures=None if known_failures is None else Path(known_failures),
    )

    def test_rule(memconform_rule: str, memconform_judge: Callable[[str], None]) -> None:
        memconform_judge(memconform_rule)

    vars(test_rule)["memconform"] = Declaration(
        adapter, command, options or {}, timeout, settings, written_by
    )
    return test_rule
