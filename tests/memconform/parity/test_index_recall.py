"""An index is held to an exact search of the store's own vectors."""

import json
from pathlib import Path

import faiss
import numpy as np
import pytest

from memconform.parity import exact_search, parity_between
from memconform.stores.source import Layout, Match, SearchSettings, Source, StoredRow, VectorSettings
from tests.support.rows import run, saved

ROWS = [{"id": f"m{n}", "text": f"fact{n} word{n} is here", "user_id": f"u{n % 3}"} for n in range(90)]
DISTANCES = {
    "cosine": lambda one, other: -one @ other / np.linalg.norm(one) / np.linalg.norm(other),
    "l2": lambda one, other: np.linalg.norm(one - other),
}
ASIDE = ["--after-ignore", "search.recall"]
live_only = pytest.mark.parametrize("parity", ["live"], indirect=True)


class Store:
    """`serve` gets the owner's rows with their distances, nearest first."""

    def __init__(self, serve=lambda user, ranked: ranked, seed=0, metric="cosine", skew=0):
        random = np.random.default_rng(seed)
        self.vectors = dict(zip((row["id"] for row in ROWS), random.normal(size=(90, 8)), strict=True))
        self._serve, self._distance, self._skew = serve, DISTANCES[metric], skew

    def rows(self):
        return [row | {"vector": self.vectors[row["id"]].tolist()} for row in ROWS]

    def search(self, scope, cue, limit):
        number = next(word[4:] for word in cue.split() if word[:4] in ("fact", "word"))
        return self.nearest(scope["user_id"], self.vectors[f"m{number}"])[:limit]

    def nearest(self, user, vector):
        if not (own := [row for row in ROWS if row["user_id"] == user]):
            return []
        ranked = [row | {"score": self._distance(vector, self.vectors[row["id"]])} for row in own]
        first, *rest = sorted(ranked, key=lambda row: row["score"])
        rest.sort(key=lambda row: row["score"] + self._skew * self.vectors[row["id"]][0])
        return self._serve(user, [first, *rest])


class Indexed(Source):
    name, layout = "store", Layout("table", "tags", "id", "text", ("user_id=user",), has_vectors=True)
    search_settings = SearchSettings((VectorSettings("", 8, "cosine"),))

    def __init__(self, store, searches_by):
        self._store, self.searches_by = store, searches_by

    def rows(self):
        return (StoredRow("store", 1, dict(row), self._store.vectors[row["id"]]) for row in ROWS)

    def search(self, query, cue, limit):
        return [Match(row) for row in self._store.nearest(query.fields["user_id"], np.array(cue))[:limit]]


def skipping(count, users=("u1",)):
    """A full page that lacks some of the nearest rows."""
    return lambda user, ranked: [ranked[0], *ranked[1 + count :]] if user in users else ranked


def recalls(report):
    return {owner["scope"][0][1]: owner["recall"] for owner in report["recall"]["owners"]}


@pytest.mark.parametrize("metric", DISTANCES)
@live_only
def test_an_exact_index_has_full_recall_by_the_metric_that_it_shows(parity, metric, monkeypatch):
    monkeypatch.setattr(exact_search, "_BLOCK_ROWS", 7)
    ran = parity(Store(metric=metric), Store(metric=metric))
    assert (ran.verdict, ran.json["recall"]["metric"], ran.json["recall"]["recall"]) == ("passed", metric, 1)


@pytest.mark.parametrize(
    ("skipped", "recall", "verdict"), [(1, 0.9, "passed"), (3, 0.7, "undecided"), (6, 0.4, "failed")]
)
@live_only
def test_one_owners_recall_decides(parity, skipped, recall, verdict):
    ran = parity(Store(), Store(skipping(skipped), seed=1))
    assert (ran.verdict, recalls(ran.json)) == (verdict, {"u0": 1, "u1": recall, "u2": 1})
    assert ran.flags == ASIDE * (verdict == "undecided")
    assert ran.causes == ({"low-recall"} if verdict == "failed" else set())
    if verdict != "passed":
        aside = parity(Store(), Store(skipping(skipped), seed=1), *ASIDE)
        assert aside.verdict == verdict.replace("undecided", "passed")


def test_the_ordinary_misses_of_a_real_index_pass(app):
    vectors = np.random.default_rng(0).normal(size=(1000, 24)).astype(np.float32)
    rows = [{"id": n, "text": f"fact{n} word{n} is here", "user_id": "ann"} for n in range(len(vectors))]
    index = faiss.IndexHNSWFlat(24, 16)
    for vector in vectors:  # one by one, so that the graph is the same in each run
        index.add(vector[None])

    class Indexed:
        def rows(self):
            return [row | {"vector": vector.tolist()} for row, vector in zip(rows, vectors, strict=True)]

        def search(self, scope, cue, limit):
            _, [near] = index.search(vectors[None, int(cue.split()[0][4:])], limit)
            return [rows[n] for n in near if scope["user_id"] == "ann"]

    app.new, before = Indexed, saved(Path("old.jsonl"), Indexed().rows())
    ran = run("parity", before, "--after", "app:new", "--searches", "50", "--json", "-")
    assert ran.code == 0 and 0.9 < ran.json["recall"]["recall"] < 1


def test_an_index_that_was_as_poor_before_is_no_difference(parity):
    ran = parity(Store(skipping(6)), Store(skipping(6)))
    assert ran.verdict == "passed" and "the old store missed as many" in ran.not_compared
    assert parity(Store(skipping(2)), Store(skipping(6))).causes == {"low-recall"}


@live_only
def test_owners_with_one_search_each_are_low_together(parity):
    ran = parity(Store(), Store(skipping(3, ("u0", "u1", "u2")), seed=1), "--searches", "3")
    assert ran.verdict == "undecided" and ASIDE[1] in ran.flags


@live_only
def test_a_ranking_by_more_than_the_vectors_has_no_recall(parity):
    ran = parity(Store(), Store(seed=1, skew=5))
    assert (ran.verdict, ran.json["recall"]) == ("passed", None)
    assert "the recall of the index" in ran.not_compared


def test_rows_that_the_application_never_serves_are_not_missed(parity):
    def serve(user, ranked):
        return [row for row in ranked if int(row["id"][1:]) >= 54]

    ran = parity(Store(serve), Store(serve, seed=1))
    assert not ran.causes and ran.json["recall"]["recall"] == 1


@pytest.mark.parametrize(
    ("serve", "code"),
    [
        (lambda user, ranked: [row for row in ranked if row["score"] < -0.5], 2),
        (lambda user, ranked: ranked[: 2 if user == "u1" else None], 1),
    ],
    ids=["a cutoff by score", "a starved owner"],
)
def test_few_results_fail_after_a_dump_if_no_cutoff_explains_them(app, serve, code):
    app.new = lambda: Store(serve)
    ran = run("parity", saved(Path("old.jsonl"), Store().rows()), "--after", "app:new", "--json", "-")
    assert ran.code == code and (ran.json["recall"]["recall"] == 1) == (code == 2)


def test_a_search_by_vectors_needs_no_order_to_be_judged():
    backwards = Store(lambda user, ranked: [ranked[0], *ranked[:0:-1]])
    parity = parity_between(Indexed(Store(), None), Indexed(backwards, "vector"))
    assert parity.summary.endswith("0 lost, 0 changed, 0 extra; 90 of 90 searches worse")
    assert parity.coverage.recall.whole.recall == 0.1


def now_and_then(user, ranked):
    return [ranked[0], *ranked[2:]] if ranked[0]["id"] in ("m1", "m2") else ranked


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (Store(), Store(now_and_then), "passed"),
        (Store(now_and_then), Store(), "passed"),
        (Store(), Store(skipping(1)), "undecided"),
        (Store(skew=0.1), Store(), "undecided"),
    ],
    ids=["rare misses", "rare misses before", "a miss in each search", "another ranking"],
)
def test_only_rare_misses_explain_other_hits(before, after, verdict):
    parity = parity_between(Indexed(before, "vector"), Indexed(after, "vector"))
    assert parity.verdict == verdict
    assert any("approximate index" in why for _, why in parity.coverage.not_compared) == (verdict == "passed")


@live_only
def test_a_users_own_search_is_not_taken_for_approximate(parity):
    assert parity(Store(), Store(now_and_then)).flags == ["--after-ignore", "search.others"]


def test_each_report_counts_searches_and_no_lost_rows(app):
    app.old, app.new = Store, lambda: Store(skipping(6), seed=1)
    ran = run("parity", "app:old", "--after", "app:new", "--html", "p.html", "--json", "p.json")
    page, report = Path("p.html").read_text(), json.loads(Path("p.json").read_text())
    assert "all owners: 80% in 90 searches" in ran.out and "user=u1: 40% in 30 searches" in ran.out
    assert report["searches"] == {"made": 90, "worse": 30}
    assert all(words in page for words in ("30 searches worse", ">33%<", ">40%<")) and "30 lost" not in page
    Path("memconform.toml").write_text('[parity]\nrows = "app:old"\nafter = "app:new"\n')
    ran = run("gate")
    assert ran.code == 1 and "30 of 90 searches worse" in ran.out and "30 rows lost" not in ran.out
