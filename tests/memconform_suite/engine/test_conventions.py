"""An adapter that refuses one of our conventions fails one rule, which says what the convention is."""

from functools import cache
from itertools import islice

import pytest

from memconform_suite.cases import parts_of
from memconform_suite.rule import Enumerated
from memconform_suite.rules import all_rules, find_rule
from scripts.strength.replay import Subject
from tests.broken.admission_base import Stepwise, metadata_of
from tests.broken.audit_base import Audit


def excluding(is_refused):
    class Excludes(Stepwise):
        def after(self, record, entry):
            return None if is_refused(entry) else {}

    return Excludes


def has(holder, key, value):
    return key in holder and holder[key] == value


class RaisesOnNoEntries(Stepwise):
    def admit(self, entries):
        assert entries
        return super().admit(entries)

    def recall_legacy(self, scope, entries, limit):
        assert entries
        return super().recall_legacy(scope, entries, limit)


class RefusesAnEmptyRaw(Audit):
    def checked(self, observation):
        if isinstance(observation, dict) and observation.get("raw") == b"":
            raise self.refusal("bad_source", observation.get("source"))
        return super().checked(observation)


REFUSERS = {
    "null `scope_path`": (
        excluding(lambda e: has(metadata_of(e), "scope_path", None)),
        "no-path-is-tenant-root",
    ),
    "empty `scope_path`": (
        excluding(lambda e: has(metadata_of(e), "scope_path", "")),
        "no-path-is-tenant-root",
    ),
    "null for bad `metadata`": (excluding(lambda e: has(e, "metadata", None)), "no-path-is-tenant-root"),
    "demanding `metadata`": (excluding(lambda e: "metadata" not in e), "no-path-is-tenant-root"),
    "without a `layer`": (excluding(lambda e: "layer" not in e), "layer"),
    "an `importance`": (excluding(lambda e: "importance" not in e), "salience-default"),
    "may be absent": (excluding(lambda e: "tenant_id" not in e), "path-is-scope"),
    "may be null": (excluding(lambda e: has(e, "tenant_id", None)), "path-is-scope"),
    "may be empty": (excluding(lambda e: has(e, "tenant_id", "")), "path-is-scope"),
    "may be only whitespace": (excluding(lambda e: str(e.get("tenant_id")).isspace()), "path-is-scope"),
    "that is empty": (excluding(lambda e: e["content"] == ""), "text-unchanged"),
    "that is whitespace": (excluding(lambda e: e["content"].isspace()), "text-unchanged"),
    "does not name": (excluding(lambda e: "node_id" in e or "created_at" in e), "record-id"),
    "empty list": (RaisesOnNoEntries, "bad-entry-isolated"),
    "zero bytes": (RefusesAnEmptyRaw, "class-follows-survivors"),
}


CONVENTIONS = [convention for rule in all_rules() for convention in rule.conventions]


@cache
def small_cases(rule):
    """Its fixed cases, each beside its parts."""
    cases = (case for source in rule.sources if isinstance(source, Enumerated) for case in source.cases())
    return [(case, parts) for case in cases if len(parts := list(islice(parts_of(case), 40))) < 40]


def some_that_hold(convention, rule):
    cases = [case for case, parts in small_cases(rule) if any(convention.without(p) is not p for p in parts)]
    return cases[:: len(cases) // 4 + 1]


@pytest.mark.parametrize("convention", CONVENTIONS, ids=lambda convention: convention.cause[:50])
def test_refusing_a_convention_fails_one_rule(convention):
    [(factory, name)] = [refuser for words, refuser in REFUSERS.items() if words in convention.cause]
    subject = Subject(factory)
    holding = {rule: some_that_hold(convention, rule) for rule in filter(subject.takes, all_rules())}
    assert sum(map(bool, holding.values())) > 1
    failures = {rule.id: subject.first_failure(rule, cases) for rule, cases in holding.items()}
    [(rule, found)] = [(rule, found) for rule, found in failures.items() if found]
    assert rule.endswith(f".{name}") and found.failure.cause.startswith(convention.cause)


def test_another_defect_still_shows_in_the_cases_that_held_the_convention():
    class DemandsImportanceAndLosesOrigin(Stepwise):
        def after(self, record, entry):
            return {"origin": ""} if "importance" in entry else None

    rule = find_rule("admission.origin")
    found = Subject(DemandsImportanceAndLosesOrigin).first_failure(rule, rule.sources[0].cases())
    assert (found.failure.expected[0]["origin"], found.failure.actual[0]["origin"]) == ("chat", "")
