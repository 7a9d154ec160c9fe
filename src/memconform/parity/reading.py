"""Reading a source into a side. Files of JSON lines are digested in pieces, and never copied."""

import os
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

from memconform.base.errors import InputError
from memconform.base.machine import collecting_seldom
from memconform.base.process_pool import ProcessPool
from memconform.base.progress import Progress
from memconform.base.spool import Ends, in_blocks
from memconform.parity.digests import Digest, digest_of, digest_of_fields, fields_of, joined, shapes_of
from memconform.parity.flat_rows import FlatRow, flat_row
from memconform.parity.side import Side
from memconform.rows.dumps import DumpSource
from memconform.rows.even_lines import EvenFile, Uneven, even_files, state_of
from memconform.rows.spelling import Speller
from memconform.rows.templates import Template
from memconform.stores.source import Source

PIECE_BYTES = 2 << 20  # for one call of a worker
_PARTS = 8  # of a piece; the rows of one fit a core's cache
_PIECES_FOR_A_JOB, _MOST_JOBS = 2, 8


def read_side(source: Source, doing: str, progress: Progress, jobs: int = 1) -> Side:
    if isinstance(source, DumpSource):
        with suppress(Uneven):
            side = _InFiles(even_files(source.sources, source.mapping), doing, progress, jobs)
            source.layout = side.layout
            return side
    return read_row_by_row(source, doing, progress)


def read_row_by_row(source: Source, doing: str, progress: Progress) -> Side:
    side, keep_vector = Side(), source.searches_by == "vector"
    for block in in_blocks(flat_row(row, keep_vector) for row in source.rows()):
        side.extend(block)
        progress(doing, len(side), None)
    side.layout = source.layout
    return side


class _Piece(NamedTuple):
    lengths: "array[int]"  # of its lines
    digest: Digest
    has_vectors: bool


class _Held(NamedTuple):
    file: EvenFile
    opened: BinaryIO
    shift: int  # from an offset among the lines of all files, to one in this file


class _InFiles(Side):
    """A row is read again from its own line."""

    def __init__(self, files: Sequence[EvenFile], doing: str, progress: Progress, jobs: int) -> None:
        super().__init__()
        self._held: list[_Held] = []
        self._first_rows: list[int] = []
        self._ends, self._speller = Ends(), Speller(files[0].mapping)
        weakref.finalize(self, (closing := ExitStack()).close)
        has_vectors = False
        for file in files:
            try:
                opened = closing.enter_context(Path(file.name).open("rb"))  # noqa: SIM115
            except OSError:
                raise Uneven from None
            self._held.append(_Held(file, opened, file.start - self._ends.last))
            self._first_rows.append(len(self))
            with _pieces_of(file, jobs) as pieces:
                for piece in filter(None, pieces):
                    self._ends.extend(piece.lengths)
                    self._note(piece.digest)
                    has_vectors |= piece.has_vectors
                    progress(doing, len(self), None)
        self.layout = replace(files[0].format.layout, has_vectors=has_vectors)

    def _rows(self, numbers: range) -> Sequence[FlatRow]:
        at = bisect_right(self._first_rows, numbers.start) - 1
        file, opened, shift = self._held[at]
        start, end = self._ends.span(numbers.start, numbers.stop)
        try:
            lines = os.pread(opened.fileno(), end - start, start + shift).splitlines(keepends=True)
            line = numbers.start - self._first_rows[at] + 1
            rows = file.rows(file.values(lines), line, self._speller)
        except OSError as error:
            raise InputError(f"cannot read {file.name}: {error.strerror}") from None
        except Uneven:
            rows = []
        if len(rows) != len(numbers):
            raise _changed(file)
        return list(map(flat_row, rows))

    def require_unchanged(self) -> None:
        for file, opened, _ in self._held:
            if state_of(opened) != file.state:
                raise _changed(file)


def _changed(file: EvenFile) -> InputError:
    return InputError(f"{file.name} changed while it was read; run again once it is written")


@contextmanager
def _pieces_of(file: EvenFile, jobs: int) -> Iterator[Iterator[_Piece | None]]:
    starts = range(file.start, file.size, PIECE_BYTES)
    read = partial(
        _piece, file, file.template(file.lines(file.start, file.start + PIECE_BYTES // _PARTS)), PIECE_BYTES
    )
    jobs = min(jobs, _MOST_JOBS, len(starts) // _PIECES_FOR_A_JOB)
    if jobs < 2:
        yield map(read, starts)
        return
    try:
        with ProcessPool(jobs) as pool:
            yield pool.in_order(read, starts)
    except BrokenExecutor:
        raise InputError(f"a process that read {file.name} was killed; is memory short?") from None


@collecting_seldom()
def _piece(file: EvenFile, template: Template | None, size: int, start: int) -> _Piece | None:
    speller, lengths, digests = Speller(file.mapping), array("I"), []
    for first, end in pairwise(start + size * part // _PARTS for part in range(_PARTS + 1)):
        if lines := file.lines(first, end):
            lengths.extend(map(len, lines))
            digests.append(_digest(file, template, lines, speller))
    return _Piece(lengths, joined(digests), speller.has_vectors) if digests else None


def _digest(file: EvenFile, template: Template | None, lines: list[bytes], speller: Speller) -> Digest:
    """By the fastest of three ways that these lines allow."""
    if template and (fields := file.fields(lines, template)):
        return digest_of_fields(len(lines), fields)
    if file.are_spelled(values := file.values(lines), shapes := shapes_of(values)):
        return digest_of_fields(len(lines), fields_of(values, shapes))
    return digest_of(list(map(flat_row, file.rows(values, 1, speller))))
