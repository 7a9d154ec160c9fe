"""The simulator is the audit's oracle, so it is held to the real service."""

import tempfile
from itertools import count

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memconform_suite.generators import lines
from memconform_suite.generators.transcripts import bytes_written, numbered_text, scripts, simulate
from memconform_suite.legacy.service import LegacyService, Limits
from tests.support.legacy_service import legacy_service

SHAPES = lines.ENTRIES | lines.NEVER_INDEXED
LIMITS = st.builds(Limits, preview_entries=st.sampled_from((500, 3, 2, 1)))


def passes(script):
    """For each pass: the bytes written since the last, the script so far, and whether it is the last."""
    unwritten = b""
    for number, (line, event) in enumerate(script):
        unwritten += line.data
        if event != "nothing":
            cut = len(unwritten) - len(line.data) + bytes_written(line, event)
            yield unwritten[:cut], script[: number + 1], False
            unwritten = unwritten[cut:]
    yield unwritten, script, True


def accepted(script):
    """With Redis up, and without half a surrogate pair, on which the real service may raise."""
    up = [(line, "nothing" if event == "Redis down" else event) for line, event in script]
    return [(line, event) for line, event in up if not (line.entry and "\ud83d" in line.entry.text)]


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_of_line_is_the_entry_that_it_claims(name, tmp_path):
    session = [SHAPES[name](n, text) for n, text in enumerate(("a", " ", numbered_text(2, 600, "é")))]
    simulated = simulate([(line, "nothing") for line in session])
    with legacy_service(tmp_path) as real:
        real.append("s", b"".join(line.data for line in session))
        real.collect()
        assert (real.preview("s"), real.chunks("s")) == (simulated.preview(), simulated.vectors())


@given(LIMITS, st.data())
def test_redis_list_and_collected_bytes_are_the_real_ones_after_every_pass(limits, data):
    script = accepted(data.draw(scripts(limits, SHAPES, repeats=True)))
    with (
        tempfile.TemporaryDirectory() as home,
        legacy_service(home, max_entries=limits.preview_entries) as real,
    ):
        for written, so_far, is_last in passes(script):
            real.append("s", written)
            real.collect()
            simulated = simulate(so_far, limits, last_pass=is_last)
            assert real.preview("s") == simulated.preview()
            assert (real.collected_bytes("s") or 0) == simulated.collected_bytes


@pytest.mark.needs("postgres", "redis-server")
def test_vector_rows_are_the_real_ones_on_real_servers(tmp_path, redis_url, postgres_url):
    names = (f"s{n}" for n in count())

    @settings(max_examples=40)
    @given(LIMITS, st.data())
    def compare(limits, data):
        script = accepted(data.draw(scripts(limits, SHAPES, repeats=True)))
        script = [step for step in script if "\\u0000" not in step[0].text]  # Postgres takes no NUL
        real.max_entries, name = limits.preview_entries, next(names)
        for written, _, _ in passes(script):
            real.append(name, written)
            real.collect()
        simulated = simulate(script, limits)
        assert (real.preview(name), real.vectors(name)) == (simulated.preview(), simulated.vectors())

    with legacy_service(tmp_path, redis_url=redis_url, postgres_url=postgres_url) as real:
        compare()


@pytest.mark.needs("postgres", "redis-server")
def test_doubled_rows_are_the_real_ones_on_real_servers(tmp_path, redis_url, postgres_url):
    names = (f"s{n}" for n in count())
    steps = st.tuples(st.sampled_from(list(SHAPES)), st.sampled_from(("nothing", "pass", "twice", "moved")))

    @settings(max_examples=12)
    @example(Limits(), [("user", "pass"), ("assistant", "moved"), ("user", "nothing"), ("user", "twice")])
    @given(LIMITS, st.lists(steps, min_size=3, max_size=6))
    def compare(limits, script):
        real.max_entries, name, simulated = limits.preview_entries, next(names), LegacyService(limits)
        for n, (shape, event) in enumerate([("user", "nothing"), *script]):
            line = SHAPES[shape](n, numbered_text(n))
            simulated.append(line)
            real.append(name, line.data)
            if event == "moved":
                simulated.move_folder()
                real.move_folder()
            if event != "nothing":
                simulated.collect(at_once=2 if event == "twice" else 1)
                real.collect_twice_at_once() if event == "twice" else real.collect()
        real.path(name).unlink()
        assert (real.preview(name), real.vectors(name)) == (simulated.preview(), simulated.vectors())
        assert (real.collected_bytes(name) or 0) == simulated.collected_bytes

    with legacy_service(tmp_path / "home", redis_url=redis_url, postgres_url=postgres_url) as real:
        compare()


def test_with_redis_down_the_raw_file_is_chunked_uncut(tmp_path):
    session = [lines.user(0, numbered_text(0, 700)), lines.assistant(1, numbered_text(1, 2500))]
    simulated = LegacyService()
    with legacy_service(tmp_path) as real:
        for line in session:
            simulated.append(line)
            real.append("s", line.data)
        simulated.embed_without_redis()
        real.redis = None
        assert real.chunks("s") == simulated.vectors()
    assert "x" * 600 in simulated.vectors()[0]["text_preview"]
