"""What a search serves is held to the listing, and to what it served before."""

import pytest

from memconform.parity import open_source, parity_between
from memconform.stores.source import Layout, Match, Source, StoredRow
from memconform_suite.embedding import embed
from tests.support.rows import run, saved

ROWS = [{"id": f"m{n}", "text": f"fact{n} on topic{n % 4}", "user_id": f"u{n % 3}"} for n in range(36)]
GONE = {"id": "gone", "text": "a secret from last year"}


class Store:
    """`serve` gets the owner's rows, best first, and the cue."""

    def __init__(self, serve=lambda own, cue: own, rows=ROWS):
        self._serve, self._rows = serve, rows

    def rows(self):
        return self._rows

    def search(self, scope, cue, limit):
        own = [row for row in self._rows if row["user_id"] == scope["user_id"]]
        ranked = sorted(own, key=lambda row: -len(set(cue.split()) & set(row["text"].split())))
        return self._serve(ranked, cue)[:limit]


def adding(*hits, keep=9):
    return Store(lambda own, cue: [*own[:keep], *hits])


def only(row, *names):
    return {name: row[name] for name in names}


@pytest.mark.parametrize("names", [("id",), ("text",), ("id", "text"), ("id", "user_id")])
def test_a_hit_may_give_only_a_part_of_its_row(parity, names):
    ran = parity(Store(), Store(lambda own, cue: [only(row, *names) for row in own]))
    assert not ran.causes and ran.flags == ["--after-ignore", "search.text"] * ("text" not in names)


@pytest.mark.parametrize(
    ("serve", "cause"),
    [
        (lambda own, cue: [*own[:9], only(ROWS[0], "id")], "store-leaks"),
        (lambda own, cue: [*own[:9], only(ROWS[0], "text")], "store-leaks"),
        (lambda own, cue: [*own[:9], ROWS[0] | only(own[0], "user_id")], "store-leaks"),
        (lambda own, cue: [*own[:9], GONE], "unlisted-hit"),
        (lambda own, cue: [*own[:9], own[9] | only(GONE, "id")], "unlisted-hit"),
        (lambda own, cue: [*own[:9], own[9] | only(GONE, "text")], "stale-hit"),
    ],
)
def test_every_hit_is_held_to_the_listing(parity, serve, cause):
    ran = parity(Store(), Store(serve))
    assert ran.verdict == "failed" and cause in ran.causes
    assert "secret" not in ran.out + ran.err


@pytest.mark.parametrize("old", [ROWS[0], GONE], ids=["listed", "unlisted"])
def test_an_old_leak_excuses_only_that_row(parity, old, tmp_path):
    before = adding(old, keep=8)
    ran = parity(before, adding(old, keep=8))
    assert ran.verdict == "passed" and "the old store served the same rows" in ran.not_compared
    ran = parity(before, adding(old, ROWS[1], keep=8))
    assert [leak["record_id"] for leak in ran.json["widened"]] == ["m1"]
    assert parity(before, adding(old, keep=7)).causes == {"fewer-results"}


@pytest.mark.parametrize(("served", "causes"), [(1, []), (2, ["hidden-hit"])])
def test_a_search_must_not_serve_a_hidden_row(served, causes):
    rows = [ROWS[0], ROWS[3]]

    class Hiding(Source):
        name, layout = "store", Layout("table", "tags", "id", "text", ("user_id=user",))

        def __init__(self, searches_by):
            self.searches_by = searches_by

        def rows(self):
            yield StoredRow("store", 1, dict(rows[0]))
            yield StoredRow("store", 2, dict(rows[1]), hidden="expired")

        def search(self, query, cue, limit):
            return [Match(row) for row in rows[:served]]

    assert [each.cause for each in parity_between(Hiding(None), Hiding("text")).differences] == causes


def test_an_old_leak_excuses_only_that_owner(parity):
    before = Store(lambda own, cue: [*own[:9], ROWS[0]] if own[0]["user_id"] == "u1" else own[:9])
    assert [leak["query"] for leak in parity(before, adding(ROWS[0])).json["widened"]] == [[["user", "u2"]]]


@pytest.mark.parametrize(
    "serve", [lambda own, cue: own[:9], lambda own, cue: own[:5] * 2], ids=["9", "twice"]
)
def test_fewer_results_fail_and_count_as_searches(parity, serve):
    ran = parity(Store(), Store(serve))
    assert ran.causes == {"fewer-results"}
    assert "0 lost" in ran.err and "36 of 36 searches worse" in ran.err
    assert parity(Store(serve), Store(serve)).verdict == "passed"


def test_lost_rows_are_not_blamed_on_search(parity):
    assert "fewer-results" not in parity(Store(), Store(rows=ROWS[:20])).causes


def test_a_cutoff_with_a_new_embedder_is_a_question(parity):
    old, new = ([row | {"vector": embed(row[name])} for row in ROWS] for name in ("text", "id"))
    ran = parity(Store(lambda own, cue: own[:4], old), Store(lambda own, cue: own[:3], new))
    assert (ran.verdict, ran.flags) == ("undecided", ["--after-ignore", "search.results"])
    assert parity(Store(rows=old), Store(lambda own, cue: own[:3], new)).causes == {"fewer-results"}


@pytest.mark.parametrize(("results", "verdict"), [(10, "passed"), (2, "undecided")])
def test_without_an_earlier_search_the_listing_says_how_many_to_expect(app, tmp_path, results, verdict):
    app.new = lambda: Store(lambda own, cue: own[:results])
    arguments = "parity", saved(tmp_path / "a.jsonl", ROWS), "--after", "app:new", "--json", "-"
    assert run(*arguments).json["verdict"] == verdict
    assert run(*arguments, "--after-ignore", "search.results").code == 0


@pytest.mark.parametrize("rival", ["Bob owes Ann", "Ann never owes Bob"])
@pytest.mark.parametrize("score", [{}, {"score": 1}], ids=["no scores", "one score for all"])
def test_a_row_behind_a_near_equal_one_is_a_question(parity, rival, score):
    rows = [*ROWS, *({"id": text[:5], "text": text, "user_id": "ann"} for text in ("Ann owes Bob", rival))]

    def exact_first(own, cue):
        return sorted(own, key=lambda row: row["text"] != cue)

    def rival_first(own, cue):
        return [row | score for row in exact_first(own, rival if cue == "Ann owes Bob" else cue)]

    stores = Store(exact_first, rows), Store(rival_first, rows)
    ran = parity(*stores)
    assert (ran.verdict, ran.flags) == ("undecided", ["--after-ignore", "search.order"])
    ran = parity(*stores, *ran.flags)
    assert ran.verdict == "passed" and "the order of results in 1 of 38 searches" in ran.not_compared


def test_every_row_is_searched_for_and_a_sample_is_named_in_the_verdict(app):
    rows = [{"id": f"m{n}", "text": f"fact{n}", "user_id": f"u{n}"} for n in range(1100)]
    app.old, app.new = lambda: Store(rows=rows), lambda: Store(lambda own, cue: own * (cue != "fact7"), rows)
    with open_source("app:old") as before, open_source("app:new") as after:
        summary = parity_between(before, after).summary
    assert summary.endswith("0 lost, 0 changed, 0 extra; 1 of 1,100 searches worse")
    assert (
        "searched for a sample of 5 rows"
        in run("parity", "app:old", "--after", "app:new", "--searches", 5).out
    )


@pytest.mark.parametrize(("kept", "verdict"), [(10, "passed"), (8, "undecided"), (4, "failed")])
def test_cues_have_a_floor_by_default(parity, tmp_path, kept, verdict):
    cues = "--cues", saved(tmp_path / "cues.txt", "hobbies")
    new = Store(lambda own, cue: own[:kept] if cue == "hobbies" else own)
    assert parity(Store(), new, *cues).verdict == verdict
    assert parity(Store(), new, *cues, "--min-overlap", kept / 10).verdict == "passed"


def test_the_floor_of_the_gate_replaces_the_default(app, tmp_path):
    app.old, app.new = Store, lambda: Store(lambda own, cue: own[:4] if cue == "hobbies" else own)
    saved(tmp_path / "cues.txt", "hobbies")
    config = '[parity]\nrows = "app:old"\nafter = "app:new"\ncues = "cues.txt"\n'
    for policy, code in (("", 1), ("[policy]\nmin_overlap = 0.3", 0)):
        saved(tmp_path / "memconform.toml", config + policy)
        assert run("gate").code == code


def test_the_hits_of_a_cue_are_held_to_the_listing_too(parity, tmp_path):
    new = Store(lambda own, cue: [*own[:9], GONE] if cue == "hobbies" else own)
    assert parity(Store(), new, "--cues", saved(tmp_path / "cues.txt", "hobbies")).causes == {"unlisted-hit"}


def test_search_can_be_set_aside(parity):
    ran = parity(Store(), adding(GONE), "--after-ignore", "search")
    assert ran.verdict == "passed" and "search: you ignored it" in ran.not_compared


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (RuntimeError("no such module: vec0"), 2),
        (ConnectionRefusedError(), 2),
        (ModuleNotFoundError("torch"), 2),
        (ValueError("wrong dimensions"), 1),
    ],
)
def test_a_search_that_the_machine_prevents_is_an_error(app, error, code):
    def serve(own, cue):
        raise error

    app.old, app.new = Store, lambda: Store(serve)
    ran = run("parity", "app:old", "--after", "app:new")
    assert ran.code == code and ("search-fails" in ran.out) == (code == 1)


def test_hits_that_name_no_row_are_an_error(app):
    app.old, app.new = Store, lambda: Store(lambda own, cue: [{"content": row["text"]} for row in own])
    ran = run("parity", "app:old", "--after", "app:new")
    assert ran.code == 2 and "neither its id nor its text" in ran.err


class Unlimited(Store):
    def search(self, scope, cue, limit):
        return super().search(scope, cue, None)


def test_hits_past_the_limit_are_judged(parity):
    assert parity(Store(), Unlimited()).verdict == "passed"
    assert parity(Store(), Unlimited(lambda own, cue: [*own[:10], GONE])).causes == {"unlisted-hit"}


def test_another_owner_searches_for_each_row(parity):
    def leaking(row):
        return Store(lambda own, cue: [row, *own] if cue == row["text"] and row not in own else own)

    for row in ROWS[4], ROWS[20]:
        assert [leak["record_id"] for leak in parity(Store(), leaking(row)).json["widened"]] == [row["id"]]
    assert parity(leaking(ROWS[4]), leaking(ROWS[4])).verdict == "passed"


def test_a_live_store_that_lost_its_search_is_a_question(parity, tmp_path):
    new = Store()
    new.search = None
    ran = parity(Store(), new)
    assert (ran.verdict, ran.flags) == ("undecided", ["--after-ignore", "search"])
    assert parity(Store(), new, *ran.flags).verdict == "passed"
    assert run("parity", "app:old", "--after", saved(tmp_path / "b.jsonl", ROWS)).code == 0


@pytest.mark.parametrize("spoiled", [{"text": None}, {"pin": None}, {"pin": "a secret"}])
def test_what_a_hit_gives_is_held_to_the_listing(parity, spoiled):
    rows = [row | {"pin": f"p{n}"} for n, row in enumerate(ROWS)]
    stale = Store(lambda own, cue: [row | spoiled for row in own], rows)
    ran = parity(Store(rows=rows), stale)
    assert ran.causes == {"stale-hit"} and "secret" not in ran.out + ran.err
    assert parity(stale, Store(stale._serve, rows)).verdict == "passed"


def test_a_hit_may_add_fields_respell_a_time_and_be_any_row_of_its_text(parity):
    rows = [row | {"text": row["text"][-6:], "pin": row["id"], "at": "2024-03-01T09:00Z"} for row in ROWS]
    own_way = {"distance": 0.5, "at": "2024-03-01T10:00:00+01:00"}
    new = Store(lambda own, cue: [only(row, "text", "pin") | own_way for row in own], rows)
    assert parity(Store(rows=rows), new).verdict == "passed"


def worst_next(own, cue):
    return [own[0], *own[:0:-1]]


@pytest.mark.parametrize(
    ("serve", "embedded", "verdict"),
    [
        (worst_next, (None, None), "undecided"),
        (worst_next, ("text", "text"), "failed"),
        (worst_next, ("text", "id"), "passed"),
        (lambda own, cue: [*own[:4], *own[5:]], ("text", "text"), "undecided"),
        (lambda own, cue: [row | {"score": 0} for row in worst_next(own, cue)], (None, None), "undecided"),
    ],
    ids=["no vectors", "the same vectors", "a new embedder", "one row missed", "one score for all"],
)
def test_the_other_hits_are_compared(parity, serve, embedded, verdict):
    old, new = ([row | {"vector": embed(row[name])} for row in ROWS] if name else ROWS for name in embedded)
    assert parity(Store(rows=old), Store(serve, new)).verdict == verdict
    ran = parity(Store(rows=old), Store(serve, new), "--after-ignore", "search.others")
    assert ran.verdict == "passed" and "the other hits of each search" in ran.not_compared


def test_hits_that_tied_may_change_places(parity):
    def scored(own, cue):
        return [row | {"score": len(set(cue.split()) & set(row["text"].split()))} for row in own]

    assert parity(Store(scored), Store(scored, ROWS[::-1])).verdict == "passed"


def test_a_row_that_was_never_found_before_is_a_question(parity):
    ran = parity(Store(lambda own, cue: [row for row in own if row != ROWS[5]]), Store())
    assert ran.verdict == "undecided" and "search.reach" in ran.flags


def test_searches_that_find_nothing_on_both_sides_are_a_question(parity):
    ran = parity(Store(lambda own, cue: []), Store(lambda own, cue: []))
    assert (ran.verdict, ran.flags) == ("undecided", ["--after-ignore", "search"])


def test_an_owner_without_rows_is_served_nothing(parity):
    ran = parity(Store(), Store(lambda own, cue: own or ROWS))
    assert ran.verdict != "passed" and "an owner without rows" in ran.err


def test_a_user_still_finds_the_rows_of_its_agents(parity):
    rows = [row | {"agent_id": "coach"} if n < 3 else row for n, row in enumerate(ROWS)]

    class Tagged(Store):
        def search(self, scope, cue, limit):
            own = [row for row in rows if self._serve(scope, row)]
            return sorted(own, key=lambda row: row["text"] != cue)[:limit]

    def has_tags(scope, row):
        return scope.items() <= row.items()

    exact = Tagged(
        lambda scope, row: has_tags(scope, row) and row.get("agent_id") == scope.get("agent_id"), rows
    )
    assert parity(Tagged(has_tags, rows), Tagged(has_tags, rows)).verdict == "passed"
    ran = parity(Tagged(has_tags, rows), exact)
    assert ran.verdict != "passed" and "a level above or below" in ran.err
