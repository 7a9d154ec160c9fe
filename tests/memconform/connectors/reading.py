"""What the tests of all connectors do with a source."""

import sqlite3
from contextlib import closing

import numpy as np

from memconform.connectors import source_of
from memconform.connectors.registry import source_at
from memconform.parity.compare import parity_between
from memconform.parity.mapping import Pins, SideSettings
from memconform.stores.source import Query
from memconform_suite.embedding import embed

PAST_A_PAGE = 2050


def opened(store):
    """An application's object, or a location."""
    return closing(source_at(store) if isinstance(store, str) else source_of(store, "app.py:store"))


def read(store):
    with opened(store) as source:
        rows = list(source.rows())
    return source, rows


def identities(store):
    with opened(store) as source:
        return source.identities


def search(source, text, fields=None, *, namespace=(), limit=5):
    cue = text if source.searches_by == "text" else np.float32(embed(text))
    return [match.fields for match in source.search(Query((), fields or {}, namespace), cue, limit)]


def assert_whole(source, rows, memories, text_of):
    assert source.counted == len(memories)
    assert list(source.doubts) == []
    assert [row.line for row in rows] == list(range(1, len(memories) + 1))
    assert sorted(text_of(row.fields) for row in rows) == sorted(memory["text"] for memory in memories)
    assert source.layout.has_vectors
    for row in rows[::37]:
        assert np.allclose(row.vector, embed(text_of(row.fields)), atol=1e-6)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def place_for(backend, request):
    if backend in ("postgres", "pgvector"):
        return request.getfixturevalue("postgres_url")
    return request.getfixturevalue("tmp_path") / "store"


def parity(before, after, *, ignore=(), **options):
    with opened(before) as old, opened(after) as new:
        return parity_between(old, new, pins=Pins(before=SideSettings(ignore=ignore)), **options)


def fields_of(store):
    return [row.fields for row in read(store)[1]]


def assert_passes(before, after, **options):
    result = parity(before, after, **options)
    assert result.verdict == "passed", ([group.title for group in result.standing.groups], result.questions)


def first_cause(before, after, **options):
    result = parity(before, after, **options)
    assert result.verdict == "failed"
    return result.standing.groups[0].title


def objections(before, after):
    result = parity(before, after)
    assert result.verdict == "failed", result.questions
    return list(result.objections)


def question(before, after, **options):
    """The only one."""
    result = parity(before, after, **options)
    assert result.verdict != "failed", ([group.title for group in result.standing.groups], result.objections)
    [asked] = result.questions
    return asked


def execute(path, *statements):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(";".join(statements))
