"""Which files make a corpus, and where their baselines are kept."""

import re
from collections.abc import Collection
from os import PathLike
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import encoding_of, read_head
from memconform.base.overwriting import declare_input
from memconform.baselines.stored import FORMAT, Family

FOLDER = "snapshots"
SUFFIX = ".snapshot.json"

_MEMBER = re.compile(
    r"observations.*\.(json|jsonl|ndjson)|(rows|memory_nodes|memory_vectors).*\.(json|jsonl|ndjson|csv)(\.gz)?",
    re.IGNORECASE,
)
_OBSERVATION = re.compile(r'\s*\[?\s*\{\s*"(source|raw|raw_sha256|preview|vectors|collected_bytes)"')
_LAYOUT = (
    "a corpus holds observations.json, or row files named rows*, memory_nodes* or memory_vectors* "
    "(.json, .jsonl or .csv); a file of another name can be given by itself"
)


def corpus_files(corpus: str | PathLike[str]) -> list[Path]:
    """The files of a corpus folder that get a baseline. A single file is a corpus too."""
    corpus = Path(corpus)
    if corpus.is_file():
        declare_input(corpus)
        declare_input(baseline_path(corpus))
        return [corpus]
    try:
        files = sorted(
            path for path in corpus.iterdir() if _MEMBER.fullmatch(path.name) and not path.is_dir()
        )
    except OSError as error:
        raise InputError(f"cannot read the corpus {corpus}: {error.strerror}") from None
    # A file that was once recorded by itself stays a member of its folder's corpus.
    files += [
        file for path in _baselines_in(corpus) if (file := _subject(path)).is_file() and file not in files
    ]
    if not files:
        raise InputError(f"nothing to snapshot in {corpus}: {_LAYOUT}")
    for file in files:
        declare_input(file)
        declare_input(baseline_path(file))
    return files


def other_data_files(corpus: Path, members: Collection[Path]) -> list[Path]:
    """Files that the user may have meant as rows, and that get no baseline because of their names."""
    data = (path for suffix in ("json", "jsonl", "ndjson", "csv") for path in corpus.glob(f"*.{suffix}"))
    return sorted(path for path in data if path not in members)


def family_of(file: Path) -> Family:
    """By the file's name or, for a name of the user's own, by the key that its first object starts with."""
    if _MEMBER.fullmatch(file.name):
        return "audit" if file.name.lower().startswith("observations") else "admission"
    head = read_head(file)
    return "audit" if _OBSERVATION.match(head.decode(encoding_of(head), "ignore")) else "admission"


def baseline_path(file: Path) -> Path:
    return file.parent / FOLDER / f"{file.name}{SUFFIX}"


def orphaned_baselines(corpus: Path) -> list[Path]:
    """Baselines whose file is no longer in the corpus. Another tool's files are not ours to remove."""
    orphans = (path for path in _baselines_in(corpus) if not _subject(path).is_file())
    return [path for path in orphans if FORMAT.encode() in read_head(path)]


def _baselines_in(corpus: Path) -> list[Path]:
    return sorted((corpus / FOLDER).glob(f"?*{SUFFIX}"))


def _subject(baseline: Path) -> Path:
    return baseline.parent.parent / baseline.name.removesuffix(SUFFIX)
