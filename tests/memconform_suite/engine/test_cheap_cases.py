"""Cases that share an instance, and folders in memory: both save time, and neither changes a verdict."""

from dataclasses import replace
from pathlib import Path

import pytest

from memconform_suite import AdapterSpec
from memconform_suite.engine.search import try_case
from memconform_suite.engine.sharing import groups_of
from memconform_suite.expect import expect
from memconform_suite.rule import Enumerated
from memconform_suite.rules import find_rule, rules_of
from memconform_suite.transport import in_memory
from memconform_suite.transport.opening import connect
from scripts.strength.replay import Subject
from tests.broken import defects
from tests.broken.store_base import SoundStore
from tests.broken.store_promises import SoundLister
from tests.support.checking import connection_to, judge_of

SHARED = [
    (rule, replace(rule, check=source.together), [group for group in groups_of(source) if len(group) > 1])
    for rule in rules_of("store")
    for source in rule.sources
    if isinstance(source, Enumerated) and source.together
]


@pytest.mark.parametrize(("rule", "together", "groups"), SHARED, ids=[rule.id for rule, *_ in SHARED])
def test_a_group_fails_wherever_one_of_its_cases_does(rule, together, groups, skipped_waits):
    assert Subject(SoundLister).first_failure(together, groups) is None
    stores = [Subject(defect.factory) for defect in defects("store") if defect.caught_by == rule.id]
    failing = [(store, group) for store in stores for group in groups if store.first_failure(rule, group)]
    assert failing
    assert [group for store, group in failing if not store.first_failure(together, [group])] == []


@pytest.mark.parametrize(("wrong", "status", "cases"), [(None, "passed", 30), (14, "failed", 15)])
def test_only_the_cases_of_a_group_that_fails_are_tried_alone(wrong, status, cases):
    alone = []

    def check(adapter, case: int):
        alone.append(case)
        adapter.call("write", [])
        expect(case == wrong, equals=False, about="it")

    def together(adapter, group):
        expect(14 in group, equals=False, about="it")

    source = Enumerated(lambda: range(30), together=together, can_share=lambda case: case < 29)
    rule = replace(find_rule("store.any-id"), sources=(source,), check=check)
    result = judge_of(connection_to(SoundStore)).judge(rule)
    assert (result.status, result.cases) == (status, cases)
    assert alone == ([12, 13, 14] if wrong else [*range(12, 24), 29])


class Declares(SoundStore):
    traits = {}


@pytest.mark.parametrize(
    ("name", "is_timed", "chosen", "is_in_memory"),
    [
        ("Declares", False, "", True),
        ("Declares", True, "", False),
        ("Declares", False, "/tmp", False),
        ("SoundStore", False, "", False),
    ],
)
def test_where_a_case_gets_its_folder(name, is_timed, chosen, is_in_memory, tmp_path, monkeypatch):
    monkeypatch.setattr(in_memory, "ROOT", str(tmp_path))
    monkeypatch.setattr(in_memory, "_LEAST_FREE", 0)
    monkeypatch.setenv("TMPDIR", chosen)
    folders: list[Path] = []
    rule = replace(
        find_rule("store.any-id"), is_timed=is_timed, check=lambda adapter, _: folders.append(adapter.workdir)
    )
    with connect(AdapterSpec(f"{__name__}:{name}")) as connection:
        assert [try_case(rule, None, connection) for _ in range(2)] == [None, None]
    assert folders[-1].is_relative_to(tmp_path) == is_in_memory
    assert list(tmp_path.iterdir()) == []
