"""What is mutated, and why each survivor survives. The files in plans/ say both."""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec

PLANS = Path(__file__).with_name("plans")


class Excuse(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Survivors in one function that share a reason. Each is named by its whole mutated line."""

    function: str
    kind: Literal["equivalent", "wording", "outside the contract", "gap"]
    why: str
    lines: list[str]


class Target(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A module under src/memconform, and the families that are run against its mutants."""

    module: str
    families: list[str]
    leave_out: dict[str, str] = msgspec.field(default_factory=dict)  # functions or classes, with the reason
    survivors: list[Excuse] = msgspec.field(default_factory=list)

    def excuse(self, function: str, line: str) -> Excuse | None:
        return next(
            (each for each in self.survivors if each.function == function and line in each.lines), None
        )


def read_plan() -> list[Target]:
    return [
        msgspec.convert({"module": module, **table}, Target)
        for file in sorted(PLANS.glob("*.toml"))
        for module, table in tomllib.loads(file.read_text(encoding="utf-8")).items()
    ]
