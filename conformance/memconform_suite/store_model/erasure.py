"""Looking for forgotten texts in the files of a store."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from memconform_suite.answers import Record
from memconform_suite.expect import Described
from memconform_suite.failures import Undecided, WrongAnswer
from memconform_suite.store_model.latitude import leaves

# A long text may be split over the pages of a file, so its ends are looked for. A short one proves nothing.
_END, _SHORTEST = 32, 12


def check_erased(folder: Path, forgotten: Iterable[Record], others: list[Record]) -> None:
    """`others` are all the records that were written and not forgotten, whose texts may be the same."""
    files, elsewhere = _files_in(folder), "\n".join(map(str, leaves(others)))
    for record in forgotten:
        if name := _file_with((end for end in _ends(record["text"]) if end not in elsewhere), files):
            raise WrongAnswer(
                f"the file {name!r}, after forget() and close()",
                Described(f"not to hold the text of {record['record_id']!r} at {record['scope']!r}"),
                record["text"],
            )


def require_readable(folder: Path, kept: str) -> None:
    """Not to find a forgotten text means nothing where a kept one cannot be found either."""
    if not _file_with(_ends(kept), _files_in(folder)):
        raise Undecided(
            "no file in the folder shows a text that was kept, so the folder cannot show that one is gone. "
            'A store on a server, or with compressed or encrypted files, can declare "forgets": "served"'
        )


def _files_in(folder: Path) -> dict[str, bytes]:
    return {
        str(path.relative_to(folder)): os.fsencode(path.name) + (path.read_bytes() if path.is_file() else b"")
        for path in sorted(folder.rglob("*"))
    }


def _ends(text: str) -> list[str]:
    return [text[:_END], text[-_END:]] if len(text) >= _SHORTEST else []


def _file_with(pieces: Iterable[str], files: dict[str, bytes]) -> str | None:
    spellings = [
        spelling
        for piece in pieces
        for spelling in (
            json.dumps(piece)[1:-1].encode(),
            *(piece.encode(encoding, "surrogatepass") for encoding in ("utf-8", "utf-16-le", "utf-32-le")),
        )
    ]
    return next((name for name, held in files.items() if any(each in held for each in spellings)), None)
