"""`--cues` with questions whose answers are known."""

import json
from fractions import Fraction
from math import comb
from pathlib import Path

import pytest

from memconform.parity.statistics import binomial_tail, sign_test
from tests.support.rows import run, saved

ROWS = [{"id": f"m{n}", "text": f"fact n{n} on topic{n % 4}", "user_id": f"u{n % 3}"} for n in range(36)]
QUESTIONS = [
    {"cue": f"secretly n{n}", "scope": {"user": f"u{n % 3}"}, "expect": [f"m{n}"]} for n in range(36)
]
ASIDE = ["--after-ignore", "search.answers"]
live_only = pytest.mark.parametrize("parity", ["live"], indirect=True)


class Store:
    """Each row finds itself. The questions about the rows in `behind` get their answer in that place."""

    def __init__(self, behind=(), place=12, rows=ROWS):
        self._behind, self._place, self._rows = {f"secretly n{n}" for n in behind}, place, rows

    def rows(self):
        return self._rows

    def search(self, scope, cue, limit):
        own = [row for row in self._rows if scope.items() <= row.items()]
        ranked = sorted(own, key=lambda row: -len(set(cue.split()) & set(row["text"].split())))
        if cue in self._behind:
            ranked.insert(self._place - 1, ranked.pop(0))
        return ranked[:limit]


def cues(questions=QUESTIONS, name="cues.jsonl"):
    Path(name).write_text("".join(f"{json.dumps(each)}\n" for each in questions))
    return "--cues", name


def answered(ran):
    return [(each["top"], each["before"], each["after"]) for each in ran.json["answers"]["answered"]]


@pytest.mark.parametrize(("count", "trials"), [(0, 0), (6, 6), (9, 12), (130, 200), (0, 7)])
def test_the_tests_are_exact(count, trials):
    def tail(rate):
        return sum(comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in range(count, trials + 1))

    assert sign_test(count, trials - count) == pytest.approx(tail(Fraction(1, 2)), rel=1e-9)
    assert binomial_tail(count, trials, 0.1) == pytest.approx(tail(Fraction(1, 10)), rel=1e-9)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (Store(), Store(), "passed"),
        (Store(range(9)), Store(), "passed"),
        (Store([0, 1]), Store([2, 3]), "passed"),
        (Store(), Store([0]), "undecided"),
        (Store(), Store(range(5)), "undecided"),
        (Store(), Store(range(6)), "failed"),
        (Store(range(30, 36)), Store(range(8)), "undecided"),
        (Store(), Store(range(6), place=2), "failed"),
        (Store(range(6), place=2), Store(range(6), place=7), "failed"),
        (Store(range(9), place=2), Store(range(9), place=4), "undecided"),
        (Store(range(1, 9), place=2), Store(range(9), place=4), "failed"),
    ],
)
@live_only
def test_a_clear_drop_fails_and_any_other_is_a_question(parity, before, after, verdict):
    ran = parity(before, after, *cues())
    assert (ran.verdict, ran.flags, ran.causes) == (verdict, ASIDE * (verdict == "undecided"), set())
    assert "secretly" not in ran.out + ran.err


@live_only
def test_only_the_question_can_be_set_aside(parity):
    ran = parity(Store(), Store([0]), *cues(), *ASIDE)
    assert ran.verdict == "passed" and "may be chance" in ran.not_compared
    assert parity(Store(), Store(range(9)), *cues(), *ASIDE).verdict == "failed"


def test_the_store_before_answers_for_itself(parity):
    ran = parity(Store(range(8), place=2), Store(range(20)), *cues())
    assert (ran.verdict, answered(ran)) == ("failed", [(1, 28, 16), (5, 36, 16), (10, 36, 16)])


@live_only
def test_a_repeated_line_is_no_second_witness(parity):
    ran = parity(Store(), Store([0]), *cues(QUESTIONS[:1] * 20))
    assert (ran.verdict, ran.json["answers"]["questions"]) == ("undecided", 1)


@live_only
def test_one_owners_drop_shows_behind_a_steady_total(parity):
    ran = parity(Store(range(1, 36, 3)), Store(range(0, 36, 3)), *cues())
    assert answered(ran)[0] == (1, 24, 24)
    assert ran.flags == ASIDE and "line 1 of the cues" in ran.json["questions"][0]["question"]


@live_only
def test_the_loss_of_a_second_answer_is_a_question(parity):
    ran = parity(Store(), Store([33]), *cues([QUESTIONS[33] | {"expect": ["m0", "m33"]}]))
    assert answered(ran)[0] == (1, 1, 1) and ran.flags == ASIDE


def test_ids_are_followed_through_the_pairing_and_owners_through_the_mapping(parity):
    moved = [row | {"id": f"m{35 - n}x", "user_id": row["user_id"].upper()} for n, row in enumerate(ROWS)]
    Path("mapping.toml").write_text('[owners.user]\nu0 = "U0"\nu1 = "U1"\nu2 = "U2"\n')
    ran = parity(Store(), Store(rows=moved), *cues(), "--mapping", "mapping.toml")
    assert (ran.verdict, answered(ran)[0]) == ("passed", (1, 36, 36))


def test_a_table_moves_the_owner_who_asks(parity):
    moved = [row | {"org_id": row["user_id"].replace("u", "o"), "user_id": "admin"} for row in ROWS]
    table = "".join(f"u{n},o{n},admin\n" for n in range(3))
    Path("owners.csv").write_text(f"before.user,after.org,after.user\n{table}")
    ran = parity(Store(), Store([7], rows=moved), *cues(), "--owners", "owners.csv")
    assert (ran.flags, answered(ran)[0]) == (ASIDE, (1, 36, 35))


def test_a_wave_asks_only_its_own_questions(app):
    app.old, app.new = Store, lambda: Store(range(0, 36, 3))
    command = "parity", "app:old", "--after", "app:new", "--json", "-", "--only"
    ran = run(*command, "user=u1", *cues())
    assert (ran.code, answered(ran)[0]) == (0, (1, 12, 12))
    assert "24 questions" in [line["what"] for line in ran.json["not_compared"]]
    assert run(*command, "user=u0", *cues()).code == 1
    assert "the id m99" in run(*command, "user=u0", *cues([QUESTIONS[0] | {"expect": "m99"}])).err


def test_owners_may_share_an_id(parity):
    rows = [row | {"id": f"k{n // 3}"} for n, row in enumerate(ROWS)]
    questions = [each | {"expect": f"k{n // 3}"} for n, each in enumerate(QUESTIONS)]
    assert answered(parity(Store(rows=rows), Store([4], rows=rows), *cues(questions)))[0] == (1, 36, 35)


@pytest.mark.parametrize(
    ("scope", "first"),
    [({"user": "u0"}, 0), ({"user_id": "u0"}, 0), ({"agent": "a0", "user": "u0"}, 1), (None, 1)],
)
def test_a_question_is_asked_with_just_its_levels(parity, scope, first):
    rows = [row | {"agent_id": f"a{n % 2}"} for n, row in enumerate(ROWS)]
    question = {"cue": "n3 n6", "scope": scope, "expect": ["m6"]}  # m3 is another agent's
    ran = parity(Store(rows=rows), Store(rows=rows), *cues([question]))
    assert answered(ran)[:2] == [(1, first, first), (5, 1, 1)]


@pytest.mark.parametrize("before", ["before.jsonl", "plain.parquet"])
@pytest.mark.parametrize(("after", "code"), [(Store(), 0), (Store([0], place=2), 2), (Store(range(36)), 2)])
def test_without_a_search_before_only_first_places_pass(app, before, after, code):
    app.old, app.new = Store, lambda: after
    if before.endswith("jsonl"):
        saved(Path(before), ROWS)
    else:
        assert run("snapshot", "take", "app:old", before).code == 0
    ran = run("parity", before, "--after", "app:new", *cues(), "--json", "-")
    assert (ran.code, answered(ran)[0]) == (code, (1, None, 36 - len(after._behind)))
    assert [each["flags"] for each in ran.json["questions"]] == [ASIDE] * bool(code)


def test_a_snapshot_holds_no_question_and_needs_the_same_ones(app):
    app.old = app.new = Store
    assert run("snapshot", "take", "app:old", "old.parquet", *cues(QUESTIONS[:2])).code == 0
    assert b"secretly" not in Path("old.parquet").read_bytes()
    ran = run("parity", "old.parquet", "--after", "app:new", *cues(QUESTIONS[:3]))
    assert ran.code == 2 and "line 3: old.parquet was taken without this question" in ran.err


def test_a_store_after_that_cannot_be_asked_is_an_error(app):
    app.old = Store
    ran = run("parity", "app:old", "--after", saved(Path("after.jsonl"), ROWS), *cues())
    assert ran.code == 2 and "the questions of --cues could not be asked" in ran.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"cue": "secretly", ', "not JSON"),
        ("secretly", "not JSON"),
        ('{"secretly": "m0"}', "no `cue`"),
        ('{"cue": " ", "expect": ["m0"]}', "its `cue` is empty"),
        ('{"cue": "secretly"}', "expect"),
        ('{"cue": "secretly", "expect": []}', "expect"),
        ('{"cue": "secretly", "expect": ["m0"], "scopes": {}}', "did you mean `scope`"),
        ('{"cue": "secretly", "expect": ["m0"], "scope": "u0"}', "scope"),
        ('{"cue": "secretly", "expect": ["m0"], "version": 2}', "version 2"),
        ('{"cue": "secretly", "expect": ["m0", "m99"]}', "no old row has the id m99"),
        ('{"cue": "secretly", "expect": ["m0"], "scope": {"user": "zed"}}', "has the owner user=zed"),
        ('{"cue": "secretly", "expect": ["m0"], "scope": {"org": "u0"}}', "org; the old store has user"),
        ('{"cue": "secretly", "expect": ["m0"], "scope": {"user": "u1"}}', "user=u1 may not see the row m0"),
    ],
)
def test_a_bad_line_is_named(app, line, message):
    app.old = app.new = Store
    Path("cues.jsonl").write_text(f"{json.dumps(QUESTIONS[0])}\r\n\r\n{line}", "utf-8-sig")
    taking = [("snapshot", "take", "app:old", "old.parquet")] * ("m99" in line)
    for command in ("parity", "app:old", "--after", "app:new"), *taking:
        ran = run(*command, "--cues", "cues.jsonl")
        assert ran.code == 2 and "cues.jsonl, line 3" in ran.err and message in ran.err
        assert "secretly" not in ran.out + ran.err


@live_only
def test_the_content_tells_questions_from_plain_cues(parity):
    assert parity(Store(), Store(), *cues(name="cues.txt")).json["answers"]["questions"] == 36
    Path("plain.txt").write_text('{"topic": 1}\n[draft] n3\n')
    ran = parity(Store(), Store(), "--cues", "plain.txt")
    assert (ran.json["answers"], ran.json["overlap"]) == (None, 1)


def test_questions_can_be_held_to_an_overlap(parity):
    ran = parity(Store(), Store([0]), *cues(QUESTIONS[:1]), "--min-overlap", "1")
    assert (ran.verdict, ran.json["overlap"]) == ("failed", 0.9)


@pytest.mark.parametrize("shown", [[], ["--show-values"]])
def test_each_report_shows_the_counts(app, shown):
    app.old, app.new = Store, lambda: Store(range(8), place=3)
    ran = run(
        "parity", "app:old", "--after", "app:new", *cues(), "--html", "p.html", "--json", "p.json", *shown
    )
    page, report = Path("p.html").read_text(), json.loads(Path("p.json").read_text())
    assert "first           36 -> 28 of 36 (8 lost, 0 gained)" in ran.out
    assert "its answer is in place 3, and was in place 1" in page
    assert report["answers"]["answered"][0]["p_value"] == pytest.approx(2**-8)
    assert report["answers"]["worse"][0] == {"line": 1, "before": 1, "after": 3} | (
        {"cue": "secretly n0"} if shown else {}
    )
    assert ["secretly" in text for text in (ran.out, page)] == [bool(shown)] * 2


@pytest.mark.parametrize(
    ("behind", "aside", "code"), [(0, "", 0), (1, "", 2), (1, "search.answers", 0), (9, "", 1)]
)
def test_the_gate_asks_the_questions(app, behind, aside, code):
    app.old, app.new = Store, lambda: Store(range(behind))
    cues()
    config = '[parity]\nrows = "app:old"\nafter = "app:new"\ncues = "cues.jsonl"\n'
    Path("memconform.toml").write_text(config + f'after_mapping.ignore = ["{aside}"]\n' * bool(aside))
    ran = run("gate")
    assert ran.code == code, ran.out + ran.err
