"""Which file and which size a session gets, with the real collector at work."""

import itertools
from unittest import mock

import pytest

from memconform.base.errors import InputError
from memconform.scan import scan_stores
from memconform.source_audit import audit_source
from tests.memconform.scan.helpers import by_source, classified, lines

pytestmark = pytest.mark.needs("redis-server")
needs_postgres = pytest.mark.needs("postgres")

NOT_AN_ENTRY = b'{"type": "progress"}\n'


def scan_of(service, redis_url, **options):
    return scan_stores(transcripts=service.projects, redis=redis_url, **options)


@pytest.mark.parametrize("other_project", ["-a", "-z"])
def test_the_file_that_explains_the_preview_beats_a_larger_one(service, redis_url, other_project):
    service.append("one", lines("a", "b"))
    service.collect()
    service.append("one", lines("x", "y", "z"), project=other_project)
    scan = scan_of(service, redis_url)
    assert by_source(scan)["one"]["raw"] == service.path("one")
    assert classified(scan, "one")["confidence"] == "lossless"
    [note] = scan.notes
    assert f"and not {service.path('one', other_project)}" in note


def test_a_blanked_copy_loses_to_the_file_that_was_indexed(service, redis_url):
    service.append("one", lines("a", "b"))
    service.collect()
    blanked = lines("a", "b").replace(b'"content": "b"', b'"content": "[removed]"')
    service.append("one", blanked, project="-copy")
    assert by_source(scan_of(service, redis_url))["one"]["raw"] == service.path("one")


def test_the_size_of_a_stub_is_not_held_against_the_real_file(service, redis_url):
    service.append("one", lines("a", "b"))
    service.collect()
    service.append("one", NOT_AN_ENTRY * 50, project="-stub")
    service.collect()
    assert service.collected_bytes("one") > service.path("one").stat().st_size
    assert classified(scan_of(service, redis_url), "one")["confidence"] == "lossless"


def test_a_stub_that_outlives_the_real_file_is_not_lossless(service, redis_url):
    service.append("one", lines("a") + NOT_AN_ENTRY)
    service.collect()
    service.path("one").unlink()
    service.append("one", lines("a"), project="-stub")
    assert classified(scan_of(service, redis_url), "one")["defects"] == ["shorter_than_collected"]


def test_a_pass_that_has_not_yet_stored_its_rows_leaves_no_gap(service, redis_url):
    service.append("one", lines("a"))
    service.collect()
    service.append("one", NOT_AN_ENTRY + lines("b", "c"))
    scans = []

    def scan_instead(*_):
        scans.append(scan_of(service, redis_url))

    with mock.patch("agentibridge.store.SessionStore.add_entries", scan_instead):
        service.collect()
    assert classified(scans[0], "one")["preview"]["missing_ranges"] == [
        {"start": 1, "end": 2, "cause": "uncollected_tail"}
    ]


@needs_postgres
def test_a_collector_that_runs_between_all_our_reads_leaves_no_evidence_of_loss(
    full_service, redis_url, postgres_url
):
    numbers = itertools.count()

    def grow_and_collect(*_):
        number = next(numbers)
        full_service.append("busy", NOT_AN_ENTRY + lines(f"prompt {number}"))
        full_service.append(f"new-{number}", lines("hello"))
        full_service.collect()

    def after_each_server(what, *_):
        if what != "transcript files":
            grow_and_collect()

    grow_and_collect()
    scan = scan_of(full_service, redis_url, postgres=postgres_url, progress=after_each_server)
    grow_and_collect()
    results = [audit_source(observation) for observation in scan.observations]
    assert len(results) > 3
    assert {result["confidence"] for result in results} == {"lossless"}
    assert {gap["cause"] for gap in classified(scan, "busy")["preview"]["missing_ranges"]} == {
        "uncollected_tail"
    }


@needs_postgres
def test_session_ids_are_text_in_all_three_stores(full_service, redis_url, postgres_url):
    names = [
        "*",
        "a",
        "a:meta",
        "a:entries",
        "a_",
        "a%",
        "[a]",
        "a'; DROP TABLE x; --",
        "a\nb",
        " a",
        "é",
        "A",
    ]
    for name in names:
        full_service.append(name, lines(f"for {name}"))
    full_service.collect()
    scan = scan_of(full_service, redis_url, postgres=postgres_url)
    assert scan.observations == [
        {
            "source": name,
            "raw": full_service.path(name),
            "preview": full_service.preview(name),
            "vectors": full_service.vectors(name),
            "collected_bytes": len(lines(f"for {name}")),
        }
        for name in sorted(names)
    ]


@needs_postgres
def test_a_database_without_the_table_is_an_error(service, redis_url, postgres_url):
    service.append("one", lines("a"))
    service.collect()
    with pytest.raises(InputError, match="has no table transcript_chunks"):
        scan_of(service, redis_url, postgres=postgres_url)
