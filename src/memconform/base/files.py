"""Reading the files that people hand us, and writing ours whole or not at all."""

import json
import os
import re
import stat
import time
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from memconform.base.errors import InputError
from memconform.base.overwriting import declare_input
from memconform.base.sweeping import removed_if_killed

MIB = 1 << 20
PRIVATE_FILE = 0o600

_DRAFT_SUFFIX = ".tmp"
_ABANDONED_SECONDS = 3600
_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/self)/fd/([0-9]{1,9})")


def encoding_of(head: bytes) -> str:
    """The codec that a file's first bytes announce; UTF-8 where they announce none."""
    return json.detect_encoding(head)


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole file. One of more than `limit` bytes is refused, unread where its size is known."""
    declare_input(path)
    content = bytearray()
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if 0 < size <= limit:
                return file.read(size)
            while max(size, len(content)) <= limit:  # a pipe has no size
                if not (block := file.read(MIB)):
                    return bytes(content)
                content += block
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} is larger than the limit of {limit // MIB:,} MiB")


def read_head(path: Path) -> bytes:
    """Enough of the file's start to tell what it holds."""
    with path.open("rb") as file:
        return file.read(1024)


def read_text(path: Path, limit: int) -> str:
    data = read_bytes(path, limit)
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not valid {error.encoding}; save the file as UTF-8") from None


def read_json(path: Path, limit: int) -> Any:
    try:
        return json.loads(read_text(path, limit))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: JSON is nested too deeply") from None
    except ValueError:
        raise InputError(f"{path}: a number has too many digits") from None


def read_toml(path: Path, limit: int, *, example: str = "") -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, limit))
    except ValueError as error:
        raise InputError(f"{path}: not TOML{example and f' with lines such as {example}'}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: TOML is nested too deeply") from None


def write_atomically(
    path: Path, content: bytes | Iterable[bytes], *, durable: bool = True, private: bool = False
) -> None:
    """Replace the file so that a crash or a full disk leaves it wholly old or wholly new.

    Unless `durable`, that holds for a crash of the process but not of the machine.
    If `private`, only the owner can ever read the file, or enter a folder that is made for it.
    Otherwise it keeps the permissions that it had. A device or a pipe is written to, and never replaced.
    """
    if is_stream(path):
        descriptor = descriptor_of(path)
        with path.open("wb") if descriptor is None else open(descriptor, "wb", closefd=False) as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
    elif isinstance(content, bytes):
        with _replacing(path, _draft_path(path), durable, private) as draft:
            draft.write(content)
    else:
        with replacing(path, durable=durable, private=private) as draft:
            draft.writelines(content)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write all drafts before any replaces its file, so that a full disk changes none. They land in order."""
    with ExitStack() as stack:
        for path, content in reversed(list(contents.items())):
            draft = stack.enter_context(replacing(path))
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())


@contextmanager
def replacing(path: Path, *, durable: bool = True, private: bool = False) -> Iterator[BinaryIO]:
    """A draft that replaces the file, as in `write_atomically`, unless the block raises."""
    draft = _draft_path(path)
    with removed_if_killed(draft), _replacing(path, draft, durable, private) as file:  # it may take minutes
        yield file


@contextmanager
def _replacing(path: Path, draft: Path, durable: bool, private: bool) -> Iterator[BinaryIO]:
    target = path.resolve()  # through a link, so that the link survives
    try:
        make_folder(target.parent, private=private)
        kept_mode = stat.S_IMODE(target.stat().st_mode) if target.exists() and not private else None
        # Whoever opens a draft can read on after a `chmod`, so it never starts wider than it ends.
        mode = PRIVATE_FILE if private or kept_mode is not None else 0o666
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if kept_mode is not None:
                draft.chmod(kept_mode)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    if durable:
        sync_folder(target.parent)
        remove_drafts(target, older_than=_ABANDONED_SECONDS)


def make_folder(folder: Path, *, private: bool) -> None:
    """Also make its parents, to which `Path.mkdir` would not give the mode. Existing ones stay."""
    if not folder.is_dir():
        make_folder(folder.parent, private=private)
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)


def is_stream(path: Path) -> bool:
    """A device, a pipe, or one of our open descriptors, even if the shell led that to a file."""
    is_special = os.path.exists(path) and not (path.is_file() or path.is_dir())  # noqa: PTH110 - never raises
    return is_special or descriptor_of(path) is not None


def descriptor_of(path: Path) -> int | None:
    """The number that a name such as /dev/stdout or /dev/fd/3 stands for."""
    numbered = _DESCRIPTOR.fullmatch(str(path))
    return int(numbered[1]) if numbered else _STANDARD_STREAMS.get(str(path))


def remove_drafts(path: Path, *, older_than: float | None = None) -> None:
    """Remove what killed writers of this file left. Give an age unless other writers are locked out."""
    target = path.resolve()
    draft = re.compile(f"{re.escape(_draft_prefix(target))}[0-9a-f]{{12}}{re.escape(_DRAFT_SUFFIX)}")
    with suppress(OSError):
        for neighbour in target.parent.iterdir():
            if not draft.fullmatch(neighbour.name):
                continue
            if older_than is None or time.time() - neighbour.stat().st_mtime > older_than:
                neighbour.unlink()


def _draft_path(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f"{_draft_prefix(target)}{os.urandom(6).hex()}{_DRAFT_SUFFIX}")


def _draft_prefix(target: Path) -> str:
    return f".{target.name}."


def sync_folder(folder: Path) -> None:
    """Make a rename durable, where the platform lets a folder be synced."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
