import json

import pytest

from memconform.baselines.corpus import compare_corpus, record_corpus
from tests.conformant import StrictOtherwise
from tests.memconform.baselines import adapters


def shown(comparison):
    return [line for difference in comparison.differences for line in difference.lines()]


def subjects(comparison):
    return [difference.subject for difference in comparison.differences]


def write_rows(corpus, *rows):
    entries = [
        {"id": name, "tenant_id": tenant, "content": "text", "importance": len(tenant)}
        for name, tenant in rows
    ]
    (corpus / "rows.json").write_text(json.dumps(entries))


def test_a_leak_shows_the_scope_before_and_after(corpus):
    assert shown(compare_corpus(corpus, adapters.LeaksToTheTenant)) == [
        "rows.jsonl: row bob-allergy: changed",
        '  scope: [["tenant", "acme"], ["user", "bob"]] -> [["tenant", "acme"]]',
    ]


def test_a_false_certificate_is_a_difference(corpus):
    assert shown(compare_corpus(corpus, adapters.CertifiesAnyRaw)) == [
        "observations.json: source truncated: changed",
        '  certificate: "not_lossless" -> "lossless"',
    ]


@pytest.mark.parametrize(
    ("adapter", "subject", "words"),
    [
        (adapters.SortsBySalience, "the order of admitted rows", 'record 1: "acme-deploys" -> "bob-allergy"'),
        (adapters.DropsARow, "row acme-deploys", 'outcome: "admitted" -> "dropped"'),
        (adapters.RepeatsARow, "row acme-deploys", "is not in the snapshot"),
        (adapters.CutsText, "row acme-deploys", "text: "),
        (
            adapters.HidesGaps,
            "source offset-gap",
            "preview.missing_ranges: 4-4 incremental_offset_gap -> none",
        ),
        (adapters.ForgetsASource, "source capped", "it lacks the source"),
    ],
)
def test_one_fault_is_one_difference(corpus, adapter, subject, words):
    comparison = compare_corpus(corpus, adapter)
    assert not comparison.passed and subjects(comparison) == [subject]
    assert words in "\n".join(shown(comparison))


def test_a_correct_adapter_that_shares_no_code_with_the_reference_matches(corpus):
    comparison = compare_corpus(corpus, StrictOtherwise)
    assert (comparison.compared, shown(comparison)) == (21, [])


def test_salience_counts_by_its_order(corpus):
    assert "row bob-allergy" in subjects(compare_corpus(corpus, adapters.InvertsSalience))


def test_what_the_contract_leaves_open_counts_only_in_an_exact_comparison(corpus):
    assert compare_corpus(corpus, adapters.OwnChoices).passed
    exact = compare_corpus(corpus, adapters.OwnChoices, exact=True)
    fields = {change.field for difference in exact.differences for change in difference.changes}
    assert fields == {"salience", "reason", "defects", "preview_sha256", "vectors_sha256"}


@pytest.mark.parametrize(
    ("file", "old", "new", "subject"),
    [
        ("raw/intact.jsonl", "Read the log", "Read the LOG", "source intact"),
        ("observations.json", "User: Please look at the budget", "User: edited", "source evicted"),
        ("rows.jsonl", '"importance":3', '"importance":2', "row acme-holidays"),
        ("rows.jsonl", '"layer":"working"', '"layer":"archive"', "row ann-draft"),
    ],
)
def test_an_edit_of_the_corpus_is_pinned_to_its_row_or_source(corpus, file, old, new, subject):
    (corpus / file).write_bytes((corpus / file).read_bytes().replace(old.encode(), new.encode()))
    assert subjects(compare_corpus(corpus)) == [subject]


def test_a_new_row_does_not_disturb_the_others_even_with_their_id(tmp_path):
    write_rows(tmp_path, ("r", "acme"), ("s", "acme"))
    record_corpus(tmp_path)
    write_rows(tmp_path, ("r", "initech"), ("r", "acme"), ("s", "acme"))
    assert shown(compare_corpus(tmp_path)) == [
        "rows.json: row r: is not in the snapshot",
        '  outcome: none -> "admitted"',
        '  scope: none -> [["tenant", "initech"]]',
    ]


def test_a_row_that_left_the_corpus_is_named(tmp_path):
    write_rows(tmp_path, ("r", "acme"), ("s", "acme"))
    record_corpus(tmp_path)
    write_rows(tmp_path, ("s", "acme"))
    assert shown(compare_corpus(tmp_path))[0] == "rows.json: row r: is in the snapshot, but has no result now"


def test_an_id_stays_text(tmp_path):
    name = "../\x1b[2J\n::error::\ud800"
    write_rows(tmp_path, (name, "acme"))
    record_corpus(tmp_path)
    write_rows(tmp_path, (name, "\x1b[31m"))
    assert shown(compare_corpus(tmp_path))[0] == "rows.json: row ../\\x1b[2J\\n::error::\\ud800: changed"
