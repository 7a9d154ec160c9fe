"""Rows that the collector stored again are the preview's fault, and hide no loss."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.source_audit import LegacyLimits, SourceAudit, audit_source
from memconform_suite.audit_model.sighting import sighting_of
from memconform_suite.generators import lines
from memconform_suite.legacy.service import LegacyService, Limits
from tests.support.audit_material import chain, chunk, ranges, raw, row, rows, seen, summary, user

SHAPES = (lines.user, lines.user, lines.assistant, lines.summary, lines.tool_result)
STEPS = st.tuples(st.sampled_from(SHAPES), st.sampled_from(("nothing", "nothing", "pass", "twice", "moved")))


def collected(script, cap=500):
    service = LegacyService(Limits(preview_entries=cap))
    for n, (shape, event) in enumerate([(lines.user, "nothing"), *script]):
        service.append(shape(n, f"text {n}"))
        if event == "moved":
            service.move_folder()
        if event != "nothing":
            service.collect(at_once=2 if event == "twice" else 1)
    return sighting_of(service, with_collected_bytes=True)


def confidence_after(*observations):
    audit = SourceAudit()
    for observation in observations:
        audit.run([observation], audit.revision + 1)
        audit = SourceAudit.loads(audit.dumps())
    return audit.report()["sources"][0]["confidence"]


def apart(observation):
    """The observation whole, and its rows before and after its raw."""
    stores = {key: value for key, value in observation.items() if key != "raw"}
    file = seen(raw=observation["raw"])
    return [observation], [stores, file], [file, stores], [observation, stores, file]


@given(st.lists(STEPS, max_size=10))
def test_intact_raw_is_lossless_and_its_preview_is_measured_as_if_stored_once(script):
    sighting = collected(script)
    assert [confidence_after(*runs) for runs in apart(sighting.observation())] == ["lossless"] * 4
    if sighting.preview:
        found, stored = audit_source(sighting.observation()), set(sighting.previewed)
        assert found["preview"].get("doubled", 0) == len(sighting.preview) - len(stored)
        entry_lines = [n for n, line in enumerate(sighting.raw) if line.entry]
        absent = [entry_lines[at] for start, end, _ in ranges(found) for at in range(start, end + 1)]
        assert absent == [n for n in entry_lines if n not in stored]


@given(st.lists(STEPS, max_size=10), st.data())
def test_doubling_never_hides_the_loss_of_an_entry_that_the_preview_has(script, data):
    sighting = collected([*script, (lines.user, "moved"), (lines.user, "twice")])
    lost = data.draw(st.sampled_from(sighting.previewed))
    damaged = sighting.but(raw=sighting.raw[:lost] + sighting.raw[lost + 1 :], collected_bytes=None)
    assert [confidence_after(*runs) for runs in apart(damaged.observation())] == ["lossy"] * 4


def test_preview_that_was_doubled_and_trimmed_in_the_middle_of_a_turn_accuses_nothing():
    sighting = collected(
        [(lines.assistant, "nothing"), (lines.user, "nothing"), (lines.assistant, "twice")], 7
    )
    found = audit_source(sighting.observation(), LegacyLimits(preview_entries=7))
    assert (found["confidence"], found["preview"]["doubled"], len(sighting.vectors)) == ("lossless", 3, 4)


def test_changed_text_is_found_among_doubled_rows():
    found = audit_source(seen(raw=raw("a", user("b", "[removed]")), preview=rows(*"abab")))
    assert "diverged_preview_row" in found["defects"] and found["preview"]["diverged"] == 1


@pytest.mark.parametrize("passes", [1, 2])
def test_one_of_two_equal_summaries_that_is_lost_is_not_taken_for_a_double(passes):
    preview = [row("", "x"), row("a"), row("", "x")] * passes
    assert audit_source(seen(raw=raw(summary("x"), "a"), preview=preview))["confidence"] == "lossy"


def turn_rows(uuids):
    return [chunk(at, f"User: text {uuid}\n", f"at {uuid}") for at, uuid in enumerate(uuids)]


@pytest.mark.parametrize("preview", [rows(*"abab"), None], ids=["with the preview", "after it is gone"])
@pytest.mark.parametrize(
    ("turns", "confidence"), [("abab", "lossless"), ("abcabc", "lossy"), ("abac", "lossy")]
)
def test_doubled_vector_rows_show_only_the_turns_that_they_hold(preview, turns, confidence):
    observation = seen(raw=raw(*chain("a", "b")), preview=preview, vectors=turn_rows(turns))
    assert confidence_after(observation) == confidence
    assert confidence_after(observation, seen(vectors=turn_rows(turns)), observation) == confidence


def test_doubled_vector_rows_that_came_alone_are_excused_once_the_raw_explains_them():
    rows_alone = seen(vectors=turn_rows("abab"))
    assert confidence_after(rows_alone, rows_alone | {"raw": raw(*chain("a", "b"))}) == "lossless"


def test_doubled_vector_rows_do_not_erase_what_earlier_ones_showed():
    doubled = seen(raw=raw(*chain("a", "b")), preview=rows(*"abab"), vectors=turn_rows("abab"))
    assert (
        confidence_after(seen(vectors=turn_rows("abc")), doubled, doubled | {"collected_bytes": 1}) == "lossy"
    )
