"""What the real collector leaves besides one row for each entry."""

import pytest

from memconform.scan import scan_stores
from tests.memconform.scan.helpers import classified, lines, write
from tests.support.audit_material import assistant, chain, raw, summary

pytestmark = pytest.mark.needs("redis-server")

SESSION = [summary("earlier"), *chain("a", assistant("b"), "c", assistant("d"), session="one")]


@pytest.mark.needs("postgres")
@pytest.mark.parametrize("way", ["a moved folder", "two passes at once"])
def test_doubled_rows_are_the_previews_fault_until_an_entry_is_lost(
    full_service, redis_url, postgres_url, way
):
    def found():
        scan = scan_stores(transcripts=full_service.projects, redis=redis_url, postgres=postgres_url)
        return classified(scan, "one")

    full_service.append("one", raw(*SESSION))
    if way == "a moved folder":
        full_service.collect()
        full_service.move_folder()
        full_service.collect()
    else:
        full_service.collect_twice_at_once()
    intact = found()
    assert (intact["raw"]["turns"], intact["vectors"]["vector_rows"]) == (3, 5)
    assert (intact["confidence"], intact["notes"]) == ("lossless", [{"code": "doubled_preview", "count": 5}])
    write(full_service.path("one"), raw(*SESSION[:-1], b" " * 500))
    assert found()["defects"] == ["unaligned_preview_row"]


def test_scan_names_the_keys_that_it_did_not_read(service, redis_url):
    service.append("one", lines("a"))
    for name in ("MEMORY.md", "style.md"):
        write(service.path("one").parent / "memory" / name, b"Prefers tabs.")
    write(service.home / "plans" / "quiet-fox.md", b"# A plan")
    write(service.home / "history.jsonl", b'{"display": "hi", "timestamp": 1, "sessionId": "one"}\n')
    service.collect()
    service.redis.set("another:app", "1")
    [note] = scan_stores(transcripts=service.projects, redis=redis_url).notes
    assert note.endswith(
        "agentibridge:sb:memory:* (2), agentibridge:sb:history:* (1), agentibridge:sb:plan:* (1)"
    )
