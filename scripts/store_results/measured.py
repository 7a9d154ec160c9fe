"""What a check of one store found. It is kept in results/, so that one store can be run again alone."""

from pathlib import Path

import msgspec

FOLDER = Path(__file__).with_name("results")


class Outcome(msgspec.Struct, omit_defaults=True):
    status: str
    failure: str = ""  # its message, its last call, and the two values


class Measured(msgspec.Struct):
    version: str
    visibility: str
    profile: str
    rules: dict[str, Outcome] = {}  # by id, without the family
    cpu_seconds: float = 0  # of the last run of all rules, without a database server's


def load(store: str) -> Measured | None:
    file = FOLDER / f"{store}.json"
    return msgspec.json.decode(file.read_bytes(), type=Measured) if file.exists() else None


def save(store: str, measured: Measured) -> None:
    (FOLDER / f"{store}.json").write_bytes(
        msgspec.json.format(msgspec.json.encode(measured), indent=1) + b"\n"
    )
