"""The table of promises in the HTML report."""

from memconform_suite.engine.judge import result_of
from memconform_suite.engine.results import CheckResult
from memconform_suite.reports.html import check_page
from memconform_suite.reports.promises import promise_rows
from memconform_suite.rules import rules_of

RULES = [rule for rule in rules_of("store") if not rule.is_upgrade]


def checked(statuses, profile="default"):
    """`statuses` is by promise. A rule whose status is None was not selected."""
    results = [
        result_of(rule, next((statuses[p] for p in rule.promises if p in statuses), "passed"))
        for rule in RULES
    ]
    ran = tuple(rule for rule in results if rule.status not in (None, "not_applicable"))
    unmade = tuple(name for name, status in statuses.items() if status == "not_applicable")
    not_applicable = tuple(rule for rule in results if rule.status == "not_applicable")
    return CheckResult("a:b", "strict", 0, profile, 3, False, 0, ran, (), not_applicable, unmade)


def verdicts(check):
    return {row.promise: row.verdict for row in promise_rows(check)}


def test_every_promise_of_a_rule_has_a_row():
    promises = {promise for rule in RULES for promise in rule.promises}
    assert verdicts(checked({})) == dict.fromkeys({"", *promises}, "kept")


def test_only_a_promise_whose_rules_all_passed_in_full_is_kept():
    statuses = {"threads": "failed", "processes": "known", "chinese": "not_applicable", "crashes": None}
    found = verdicts(checked(statuses))
    assert [found[name] for name in statuses] == ["broken", "known failure", "not promised", "not checked"]
    assert set(verdicts(checked({}, "quick")).values()) == {"partly checked"}
    table = check_page(checked(statuses)).partition('id="promises"')[2].partition("</table>")[0]
    assert "<code>threads</code>" in table and ">broken<" in table and "#store.overlapping-calls" in table
