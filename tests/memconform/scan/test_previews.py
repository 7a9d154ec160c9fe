import json
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.scan import scan_stores
from memconform.scan.previews import PAGE_SESSIONS, collected_from
from memconform.source_audit import audit_source
from tests.memconform.scan.helpers import by_source, classified, lines
from tests.support.legacy_service import legacy_service
from tests.support.relay import breaking_relay, password_of, refusing_port, with_port

needs_redis = pytest.mark.needs("redis-server")


def fill(service, count):
    names = [f"s{number:03}" for number in range(count)]
    for name in names:
        service.append(name, lines(name, "x" * 400))
    service.collect()
    return names


def error_of(url, **options):
    with pytest.raises(InputError) as failure:
        scan_stores(redis=url, **options)
    assert password_of(url) not in str(failure.value)
    return str(failure.value)


@needs_redis
def test_every_session_is_read_across_pages_with_progress(service, redis_url):
    names, steps = fill(service, 2 * PAGE_SESSIONS + 1), []
    scan = scan_stores(redis=redis_url, progress=lambda _, done, total: total and steps.append(done))
    assert scan.observations == [
        {"source": name, "preview": service.preview(name), "collected_bytes": service.collected_bytes(name)}
        for name in names
    ]
    assert steps == [PAGE_SESSIONS, 2 * PAGE_SESSIONS, len(names)]


@needs_redis
def test_the_options_in_the_services_own_url_change_nothing(service, redis_url):
    fill(service, 2)
    options = "?protocol=3&decode_responses=True&health_check_interval=1&socket_timeout=-1"
    assert scan_stores(redis=redis_url + options) == scan_stores(redis=redis_url)
    assert "URL is not valid" in error_of(f"{redis_url}?encoding=unknown")


@needs_redis
def test_a_session_is_found_by_any_of_its_keys(service, redis_url):
    rows_only, meta_only, index_only = fill(service, 3)
    service.redis.zrem("agentibridge:sb:idx:all", rows_only, meta_only)
    service.redis.delete(service.key(rows_only, "meta"), service.key(meta_only, "entries"))
    service.redis.delete(service.key(index_only, "meta"), service.key(index_only, "entries"))
    assert [sorted(observation) for observation in scan_stores(redis=redis_url).observations] == [
        ["preview", "source"],
        ["collected_bytes", "source"],
        ["source"],
    ]


@needs_redis
@pytest.mark.parametrize("prefix", ["team*", "tea??", "team[12]", "team\\1", "team\\", "{é} x:y"])
def test_a_prefix_is_text(tmp_path, redis_url, prefix):
    for session, its_prefix in (("mine", prefix), ("theirs", "team1")):
        with legacy_service(tmp_path / session, redis_url=redis_url, prefix=its_prefix) as service:
            service.append(session, lines("a"))
            service.collect()
            service.redis.delete(f"{its_prefix}:sb:idx:all")  # so that only the pattern can find it
    assert list(by_source(scan_stores(redis=redis_url, prefix=prefix))) == ["mine"]


@needs_redis
def test_a_prefix_that_matches_nothing_is_an_error_that_names_the_right_one(service, redis_url):
    fill(service, 1)
    assert "it has sessions under 'agentibridge'" in error_of(redis_url, prefix="agent")


@needs_redis
def test_the_database_of_another_program_is_an_error(service, redis_url):
    service.append("one", lines("a"))
    service.redis.set("cart:17", "x")
    assert "check the database number" in error_of(redis_url, transcripts=service.projects)


@needs_redis
def test_an_empty_database_is_said_to_be_so(service, redis_url):
    assert error_of(redis_url) == "nothing to audit: no session is in Redis"
    service.append("one", lines("a"))
    scan = scan_stores(redis=redis_url, transcripts=service.projects)
    assert scan.empty_stores == ("Redis",)
    assert scan.notes == ("no session is in Redis; check that it is the right one",)


@needs_redis
@pytest.mark.parametrize(
    "row", [b"private {", b"\xff", b'["private"]', b'{"uuid": "private"}', b"[" * 99_999], ids=len
)
def test_a_malformed_row_stops_the_scan_unless_it_may_be_skipped(service, redis_url, row):
    [name] = fill(service, 1)
    rows = service.preview(name)
    service.redis.rpush(service.key(name, "entries"), row)
    message = error_of(redis_url)
    assert f"session {name}: row 2 is not" in message and "private" not in message
    scan = scan_stores(redis=redis_url, skip_malformed=True)
    assert by_source(scan)[name]["preview"] == rows
    assert len(scan.notes) == 1 and f"session {name}: row 2" in scan.notes[0]


@needs_redis
@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("session:s000:entries", "not a list"),
        ("session:s000:meta", "not a hash"),
        ("idx:all", "not a sorted set"),
    ],
)
def test_a_key_of_another_type_is_named(service, redis_url, key, cause):
    fill(service, 1)
    service.redis.set(f"agentibridge:sb:{key}", "x")
    assert cause in error_of(redis_url)


@needs_redis
def test_a_null_uuid_that_the_collector_copied_is_no_fault(service, redis_url):
    service.append("one", b'{"type": "user", "uuid": null, "message": {"content": "hello"}}\n')
    service.collect()
    assert service.preview("one")[0]["uuid"] is None
    assert (
        classified(scan_stores(redis=redis_url, transcripts=service.projects), "one")["confidence"]
        == "lossless"
    )


@needs_redis
@pytest.mark.parametrize(
    ("fault", "cause"), [("drop", "cannot read Redis at"), ("freeze", "no answer in 1 s")]
)
def test_a_server_that_breaks_halfway_is_an_error(service, redis_url, fault, cause):
    fill(service, 20)
    with breaking_relay(redis_url, after_bytes=15_000, fault=fault) as url:
        assert cause in error_of(url, timeout=1 if fault == "freeze" else 30)


@needs_redis
def test_a_database_that_is_flushed_halfway_is_an_error(service, redis_url):
    fill(service, PAGE_SESSIONS + 1)

    def flush_after_the_first_page(_, done, total):
        if total:
            service.redis.flushall()

    assert "while it was being read" in error_of(redis_url, progress=flush_after_the_first_page)


@needs_redis
def test_a_server_that_is_down_or_refuses_us_is_named(redis_url):
    with refusing_port() as port:
        assert f"cannot connect to Redis at 127.0.0.1:{port}/0" in error_of(with_port(redis_url, port))
    assert "cannot connect" in error_of(redis_url.replace(password_of(redis_url), "wrong-secret"))


@needs_redis
def test_a_user_with_five_read_commands_and_a_password_from_the_environment_can_scan(
    service, redis_url, monkeypatch
):
    names = fill(service, 2)
    commands = ["+scan", "+zscan", "+hmget", "+get", "+lrange"]
    service.redis.execute_command("ACL", "SETUSER", "auditor", "reset", "on", ">s3cret", "~*", *commands)
    monkeypatch.setenv("REDISCLI_AUTH", "s3cret")
    url = f"redis://auditor@127.0.0.1:{urlsplit(redis_url).port}"
    assert list(by_source(scan_stores(redis=url))) == names
    service.redis.execute_command("ACL", "SETUSER", "auditor", "-lrange")
    with pytest.raises(InputError, match="lrange"):
        scan_stores(redis=url)


values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
rows = st.fixed_dictionaries(
    {"content": st.text(st.characters()) | values},
    optional=dict.fromkeys(["uuid", "timestamp", "tool_names", "entry_type"], values),
)
fields = st.none() | st.binary(max_size=8) | st.integers().map(lambda number: str(number).encode())


@given(
    fields, fields, fields, st.lists(st.binary() | rows.map(lambda row: json.dumps(row).encode()), max_size=4)
)
def test_whatever_redis_holds_is_a_row_that_the_audit_takes_or_is_reported(path, size, offset, items):
    found = collected_from([path, size], offset, items)
    assert len(found.rows) + sum(flaw.startswith("row") for flaw in found.malformed) == len(items)
    result = audit_source({"source": "s", "preview": found.rows, "collected_bytes": found.size})
    assert result["preview"]["preview_entries"] == len(found.rows)
