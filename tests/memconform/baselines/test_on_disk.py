"""Results that wait on disk, and are paired by their places, give what plain lists give."""

import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base import spool
from memconform.baselines.corpus import compare_corpus, record_corpus, take_baseline
from memconform.baselines.differences import differences
from memconform.baselines.stored import Baseline
from memconform.cli import main
from tests.memconform.baselines import adapters

results = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.sampled_from("ab"),
            "outcome": st.sampled_from(["admitted", "admitted", "excluded"]),
            "scope": st.sampled_from([None, [["user", "ann"]]]),
            "salience": st.sampled_from([0, 0.5, 1, 1.0, 2]),
        }
    ),
    max_size=5,
)


def plain_differences(recorded, now):
    partners, free = {}, list(range(len(now)))
    for fields in (("id", "scope"), ("id",)):
        for at, old in enumerate(recorded):
            alike = [place for place in free if all(now[place][name] == old[name] for name in fields)]
            if alike and at not in partners:
                partners[at] = alike[0]
                free.remove(alike[0])
    pairs = {at: (recorded[at], now[partners[at]]) for at in sorted(partners)}
    ranked = [pair for pair in pairs.values() if pair[0]["salience"] <= 1 and pair[1]["salience"] <= 1]

    def rank(pair, side):
        own, all_of_them = pair[side]["salience"], [each[side]["salience"] for each in ranked]
        return sum(each < own for each in all_of_them), all_of_them.count(own)

    for at, old in enumerate(recorded):
        if at not in pairs:
            yield f"row {old['id']}", "is in the snapshot, but has no result now"
            continue
        pair = pairs[at]
        is_open = pair in ranked and rank(pair, 0) == rank(pair, 1)
        if any(old[name] != pair[1][name] for name in old if name != "salience" or not is_open):
            yield f"row {old['id']}", "changed"
    yield from ((f"row {now[place]['id']}", "is not in the snapshot") for place in free)
    order = [partners[at] for at, pair in pairs.items() if {each["outcome"] for each in pair} == {"admitted"}]
    if order != sorted(order):
        yield "the order of admitted rows", "changed"


@given(results, results)
def test_differences_are_those_of_a_plain_search(recorded, now):
    found = differences("file", Baseline("admission", recorded), Baseline("admission", spool.Spool(now)))
    assert [(each.subject, each.summary) for each in found] == list(plain_differences(recorded, now))


def test_a_corpus_on_disk_gives_the_same_files_and_differences(corpus, capsys):
    files = {path: path.read_bytes() for path in (corpus / "snapshots").iterdir()}
    expected = compare_corpus(corpus, adapters.InvertsSalience).to_json()
    with mock.patch.object(spool, "_HELD_ITEMS", 0):
        assert compare_corpus(corpus, adapters.InvertsSalience).to_json() == expected
        written = record_corpus(corpus).written
        assert written[corpus / "snapshots/rows.jsonl.snapshot.json"] == take_baseline(corpus / "rows.jsonl")
        assert {path: path.read_bytes() for path in files} == files
        (corpus / "rows.jsonl").write_text('{"id": "new", "tenant_id": "acme", "content": "text"}')
        with pytest.raises(SystemExit, match="1"):
            main(["snapshot", "compare", str(corpus), "--json", "-"])
    assert capsys.readouterr().out == json.dumps(compare_corpus(corpus).to_json(), indent=2) + "\n"
