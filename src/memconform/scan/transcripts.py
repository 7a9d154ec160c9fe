"""Finding the session files in a folder of transcripts."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.overwriting import declare_input
from memconform.base.progress import Progress
from memconform.scan.contents import RawFile, Transcripts
from memconform.source_audit.reading.parsing import entries_in, provider_in
from memconform.source_audit.reading.providers import PROVIDERS
from memconform.source_audit.reading.raw_file import blocks_of
from memconform.source_audit.reading.set_aside import session_of

SUFFIX = ".jsonl"
_DOCUMENT = ".json"


def find_transcripts(folder: Path, progress: Progress, *, allow_outside: bool) -> Transcripts:
    """A session is `<project>/<id>.jsonl`. A folder that has none, but has `<id>.jsonl`, is one project.

    A file that shows its provider by its name or its first lines is a session at any depth. A session's files
    also include its packed files, and the copies that Claude Code has set aside.
    """
    try:
        _check_is_not_the_home(folder)
        files, unread = [], []
        for path in _walk(folder):
            if path.suffix == _DOCUMENT and not (_has_a_providers_name(path) or _is_a_session_anywhere(path)):
                continue
            declare_input(path)
            if _session_of(path) is None:
                unread.append(path)
                continue
            files.append(path)
            if len(files) % 1000 == 0:
                progress("transcript files", len(files), None)
        progress("transcript files", len(files), len(files))
        return replace(_sorted_out(folder, files, allow_outside), unread=sorted(unread))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or folder}: {error.strerror}") from None


def holds_a_transcript(files: Transcripts) -> bool:
    """Guards against a wrong folder: any file of JSON lines would pass as a lossless, empty session."""
    return any(_has_an_entry(raw.path) for raws in files.sessions.values() for raw in raws)


def _has_an_entry(path: Path) -> bool:
    try:
        return any(entries_in(blocks_of(str(path), "")))
    except InputError:  # the audit will say what is wrong with the file
        return False


def _session_of(path: Path) -> str | None:
    return path.stem if path.suffix == _DOCUMENT else session_of(path.name)


def _has_a_providers_name(path: Path) -> bool:
    return any(provider.file_name and provider.file_name.fullmatch(path.name) for provider in PROVIDERS)


def _is_a_session_anywhere(path: Path) -> bool:
    """By its first lines. JSON lines of no known provider count, or they would be left out unseen."""
    if "subagents" in path.parts or not path.is_file():
        return False
    provider = provider_in(blocks_of(str(path), path.stem))
    return path.suffix != _DOCUMENT if provider is None else provider.file_name is not None


def _check_is_not_the_home(folder: Path) -> None:
    """Given the folder above `projects`, we would take every session for a subagent's file."""
    inner = folder / "projects"
    if any(inner.glob(f"*/*{SUFFIX}")) and not any(inner.glob(f"*{SUFFIX}")):
        raise InputError(f"{folder} holds the projects folder; give {inner} instead")


def _walk(folder: Path) -> Iterator[Path]:
    """Links to folders are followed for projects, as the collector follows them, and no deeper."""
    pending = [folder]
    while pending:
        current = pending.pop()
        with os.scandir(current) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=current is folder):
                    pending.append(current / entry.name)
                elif entry.name.endswith((SUFFIX, _DOCUMENT)) or f"{SUFFIX}." in entry.name:
                    yield current / entry.name


def _sorted_out(folder: Path, files: list[Path], allow_outside: bool) -> Transcripts:
    depths = {path: len(path.parts) - len(folder.parts) for path in sorted(files)}
    named = {path for path in files if path.suffix == _DOCUMENT or _has_a_providers_name(path)}
    others = {depth for path, depth in depths.items() if path not in named}
    session_depth = next((depth for depth in (2, 1) if depth in others), None)
    named |= {
        path
        for path in depths.keys() - named
        if depths[path] != session_depth and _is_a_session_anywhere(path)
    }
    if session_depth is None and not all("subagents" in path.parts for path in depths.keys() - named):
        raise InputError(f"{folder} has transcripts only in deeper folders; sessions are PROJECT/ID{SUFFIX}")
    root = folder.resolve()
    sessions: defaultdict[str, dict[Path, RawFile]] = defaultdict(dict)
    subagent_files, passed_over = 0, []
    for path, depth in depths.items():
        if path not in named and (session_depth is None or depth > session_depth):
            subagent_files += 1
        elif (path not in named and depth != session_depth) or not path.is_file():
            passed_over.append(path)
        else:
            target = path.resolve()
            if not (allow_outside or target.is_relative_to(root)):
                raise InputError(f"{path} leads out of {folder} through a link; --allow-outside reads it")
            raws = sessions[_session_of(path) or ""]
            raws.setdefault(target, RawFile(path, path.stat().st_size))  # links count once
    return Transcripts(
        {name: list(raws.values()) for name, raws in sessions.items()}, subagent_files, passed_over
    )
