import json
import shutil

import pytest

from memconform.base.errors import InputError
from memconform.baselines.admission import BATCH_ROWS
from memconform.baselines.asking import BaselineFailed
from memconform.baselines.audit import BATCH_SOURCES
from memconform.baselines.corpus import compare_corpus, record_corpus
from tests.memconform.baselines import adapters

ROWS = "snapshots/rows.jsonl.snapshot.json"


def recorded(corpus):
    return {path.name: path.read_bytes() for path in (corpus / "snapshots").iterdir()}


@pytest.mark.parametrize("adapter", [None, adapters.OwnChoices])
def test_a_baseline_holds_no_text_and_no_path(corpus, adapter):
    record_corpus(corpus, adapter)
    written = b"".join(recorded(corpus).values()).decode("ascii")
    observations = json.loads((corpus / "observations.json").read_text())
    texts = [row["content"] for observation in observations for row in observation.get("preview", ())]
    texts += [json.loads(line)["label"] for line in (corpus / "rows.jsonl").read_text().splitlines()]
    assert len(texts) > 500
    assert not [text for text in texts if text and text[:12] in written]
    assert "/" not in written


def test_line_ends_and_a_byte_order_mark_in_a_baseline_change_nothing(corpus):
    text = (corpus / ROWS).read_text()
    (corpus / ROWS).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert compare_corpus(corpus, exact=True).passed


def test_a_corpus_of_several_batches_loses_nothing(tmp_path):
    rows = [{"id": f"r{number}", "tenant_id": "acme", "content": "x"} for number in range(BATCH_ROWS + 1)]
    sources = [{"source": f"s{number}"} for number in range(BATCH_SOURCES + 1)]
    (tmp_path / "rows.json").write_text(json.dumps([*rows, None]))
    (tmp_path / "observations.json").write_text(json.dumps(sources))
    record_corpus(tmp_path)
    assert compare_corpus(tmp_path).compared == len(rows) + 1 + len(sources)

    (tmp_path / "observations.json").write_text(json.dumps([*sources, sources[0]]))
    with pytest.raises(BaselineFailed, match=r"duplicate_source: .* s0 twice"):
        record_corpus(tmp_path)


@pytest.mark.parametrize(("name", "count"), [("observations.json", 9), ("rows.jsonl", 12)])
def test_a_file_of_any_name_is_a_corpus_and_then_belongs_to_its_folder(corpus, name, count):
    file = shutil.copy(corpus / name, corpus / "mine.json")
    assert file in record_corpus(corpus).left_out
    record_corpus(file)
    assert compare_corpus(file).compared == count
    assert compare_corpus(corpus).compared == 21 + count


def test_a_file_without_a_baseline_and_a_baseline_without_a_file_both_fail(corpus):
    (corpus / "rows.jsonl").rename(corpus / "rows-2.jsonl")
    (corpus / "snapshots" / "of-another-tool.snapshot.json").write_text("{}")
    summaries = [difference.summary for difference in compare_corpus(corpus).differences]
    assert summaries == ["its file is gone from the corpus", "has no snapshot"]
    assert record_corpus(corpus).removed == (corpus / ROWS,)
    assert compare_corpus(corpus).passed


def test_a_family_that_the_adapter_lacks_is_skipped_and_its_baseline_kept(corpus):
    before = recorded(corpus)
    comparison = compare_corpus(corpus, adapters.OnlyAdmits)
    assert (comparison.passed, comparison.compared, comparison.skipped) == (True, 12, ("observations.json",))
    record_corpus(corpus, adapters.OnlyAdmits)
    assert recorded(corpus) == before


def test_nothing_checked_is_never_a_pass(corpus, tmp_path):
    with pytest.raises(InputError, match="no audit family"):
        compare_corpus(corpus / "observations.json", adapters.OnlyAdmits)
    with pytest.raises(InputError, match="only part of the audit family"):
        compare_corpus(corpus, adapters.HalfAnAudit)
    with pytest.raises(InputError, match="cannot read the corpus"):
        compare_corpus(tmp_path / "absent")
    with pytest.raises(InputError, match="nothing to snapshot"):
        record_corpus(tmp_path)
    (tmp_path / "rows.json").write_text("[]")
    with pytest.raises(InputError, match="nothing to record"):
        record_corpus(tmp_path)
    with pytest.raises(InputError, match="no snapshots yet"):
        compare_corpus(tmp_path)


def test_a_failure_in_the_second_file_leaves_every_baseline(corpus):
    before = recorded(corpus)
    (corpus / "raw" / "intact.jsonl").write_bytes(b"")
    with pytest.raises(BaselineFailed, match=r"rows\.jsonl, from line 1: admit\(\) raised KeyError"):
        record_corpus(corpus, adapters.CrashesInAdmit)
    assert recorded(corpus) == before


@pytest.mark.parametrize("observation", [7, {"raw": "raw/intact.jsonl"}, {"source": "s", "preview": [{}]}])
def test_a_malformed_observation_is_refused(corpus, observation):
    (corpus / "observations.json").write_text(json.dumps([observation]))
    with pytest.raises(BaselineFailed, match=r"^bad_source: "):
        record_corpus(corpus)


def test_a_raw_outside_the_corpus_needs_leave(corpus):
    (corpus.parent / "outside.jsonl").write_bytes(b"")
    (corpus / "observations.json").write_text('[{"source": "s", "raw": "../outside.jsonl"}]')
    with pytest.raises(BaselineFailed, match="--allow-outside"):
        record_corpus(corpus)
    record_corpus(corpus, allow_outside=True)
    assert compare_corpus(corpus, allow_outside=True).compared == 13


def test_recording_mends_a_damaged_baseline_but_spares_a_newer_one(corpus):
    good = (corpus / ROWS).read_text()
    (corpus / ROWS).write_text("<<<<<<< HEAD\n" + good)
    with pytest.raises(InputError, match="line 1: not JSON"):
        compare_corpus(corpus)
    record_corpus(corpus)
    assert (corpus / ROWS).read_text() == good

    newer = good.replace('"version": 1', '"version": 2')
    (corpus / ROWS).write_text(newer)
    for action in (compare_corpus, record_corpus):
        with pytest.raises(InputError, match="Upgrade memconform"):
            action(corpus)
    assert (corpus / ROWS).read_text() == newer
