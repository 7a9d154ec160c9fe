"""Joining what the stores hold for one session into an observation."""

from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from memconform.scan.contents import JsonRow, RawFile, RedisSession
from memconform.source_audit import LegacyLimits, audit_source


def observation_of(
    session: str,
    files: Sequence[RawFile],
    collected: RedisSession,
    vectors: Sequence[JsonRow],
    limits: LegacyLimits,
) -> dict[str, Any]:
    """Absent parts are left out. Of several files with this session's id, one is its raw.

    Set-aside and compressed copies are evidence about the session's own file, so they go to the audit too.
    """
    rows = {"source": session, "preview": collected.rows, "vectors": vectors}
    observation: dict[str, Any] = {key: value for key, value in rows.items() if value}
    if len(files) > 1:
        files = sorted(files, key=lambda file: _merit(file, observation, collected, limits), reverse=True)
    raw = files[0] if files else None
    own = next((file for file in files if not file.is_set_aside), None)
    others = [
        file.path
        for file in files[1:]
        if file.is_set_aside or file is own or file.path.parent == files[0].path.parent
    ]
    parts = {
        "raw": raw and raw.path,
        "other_raws": others or None,
        "collected_bytes": _collected_bytes(raw, files, collected),
    }
    return observation | {key: value for key, value in parts.items() if value is not None}


def _merit(
    file: RawFile, rows: Mapping[str, Any], collected: RedisSession, limits: LegacyLimits
) -> tuple[int, ...]:
    """The best file matches the most preview and vector rows. In a tie, it has the most entries."""
    measured = audit_source({**rows, "raw": file.path}, limits)
    entries, preview, vectors = measured["raw"]["entries"], measured["preview"], measured["vectors"]
    explained = 0
    if preview:
        absent = sum(gap["end"] - gap["start"] + 1 for gap in preview["missing_ranges"])
        explained = entries - absent - preview["diverged"]
    matched = vectors["vector_rows"] - vectors["orphans"] if vectors else 0
    intact = measured["raw"]["unparsed_lines"] == 0
    return (
        explained,
        matched,
        entries,
        not file.is_set_aside,
        intact,
        file.is_lines,
        file.size,
        _is_collected_file(file, collected),
    )


def _is_collected_file(file: RawFile, collected: RedisSession) -> bool:
    # Only the project counts, since the collector may see the folder under another path, or on Windows.
    return PureWindowsPath(collected.path or "").parent.name == file.path.parent.name


def _collected_bytes(raw: RawFile | None, files: Sequence[RawFile], collected: RedisSession) -> int | None:
    if raw is None or collected.size is None:
        return collected.size
    if any(_is_collected_file(file, collected) for file in files if file.path.parent != raw.path.parent):
        return None  # it is the size of the other file
    if collected.offset is not None and collected.offset < collected.size <= raw.size:
        # A pass has noted the new size but not yet stored its rows. They are late, not lost.
        return collected.offset
    return collected.size
