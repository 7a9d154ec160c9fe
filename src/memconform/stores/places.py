"""Where a store is: telling one from another, noticing a write, and choosing among its collections."""

import os
import socket
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from memconform.base.errors import InputError
from memconform.stores.source import Companion

_THIS_PROCESS = uuid.uuid4().hex
_MOST_NAMES_SHOWN = 20
_MEM0S_MIGRATIONS = "mem0migrations"


def file_identity(path: str | Path, part: str = "") -> frozenset[str]:
    status = Path(path).stat()
    return frozenset({f"file:{status.st_dev}:{status.st_ino}#{part}"})


def object_identity(value: object, part: str = "") -> frozenset[str]:
    """The source must keep the object alive, or another could take its address."""
    return frozenset({f"object:{_THIS_PROCESS}:{id(value)}#{part}"})


def server_identity(host: str, port: object, part: str) -> frozenset[str]:
    hosts = {host.lower()}
    with suppress(OSError):
        hosts |= {str(address[0]) for *_, address in socket.getaddrinfo(host, None)}
    return frozenset(f"server:{each}:{port}#{part}" for each in hosts)


def file_marker(paths: Iterable[Path]) -> list[tuple[Path, int, int]]:
    """It differs after any of these files is written, made or removed."""
    marker = []
    for path in sorted(paths):
        with suppress(FileNotFoundError):
            status = path.stat()
            marker.append((path, status.st_size, status.st_mtime_ns))
    return marker


def files_under(folder: Path) -> list[Path]:
    return [Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names]


class StoreChanged(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} changed while it was read; stop what writes to it, or read a backup")
        self.name = name


def choose(
    names: Iterable[str],
    chosen: str | None,
    noun: str,
    name: str,
    *,
    is_object: bool,
    holds_memories: Callable[[str], bool] = lambda _: False,
) -> str:
    """The collection or table that the user named, or the only one. `holds_memories` only words the hint."""
    names = sorted(names)
    if chosen in names:
        return chosen
    if not names:
        raise InputError(f"{name} has no {noun}")
    # mem0 keeps these two beside its memories.
    candidates = [each for each in names if each not in {_MEM0S_MIGRATIONS, *map(entities_of, names)}]
    if chosen is None and len(candidates) == 1:
        return candidates[0]
    listed = some_of(names)
    if chosen is not None:
        raise InputError(f"{name} has no {noun} {chosen}; it has {listed}")
    likely = list(filter(holds_memories, candidates))
    example = likely[0] if len(likely) == 1 else "NAME"
    how = f'return a pair such as (client, "{example}")' if is_object else f"add #{example} at the end"
    raise InputError(f"{name} has several {noun}s: {listed}. To choose one, {how}")


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES_SHOWN]) + (", ..." if len(names) > _MOST_NAMES_SHOWN else "")


def passed_over(names: Iterable[str], taken: str, chosen: str | None, noun: str) -> list[Companion]:
    """What `choose` left out. Unless the user chose, one that is only named as mem0's is a question."""
    return [
        Companion(f"{noun}:{other}", f"the rows of the {noun} {other}", role="unknown")
        if chosen is None and other == entities_of(taken)
        else Companion(f"{noun}:{other}", other, is_aside=True)
        for other in sorted(names)
        if other not in (taken, _MEM0S_MIGRATIONS)
    ]


def entities_of(collection: str) -> str:
    return f"{collection}_entities"
