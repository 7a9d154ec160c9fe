"""The store rules are fair to each design, and as strong under each as under the default."""

import io
from functools import cache

import pytest

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.reports.terminal import print_check
from memconform_suite.rules import find_rule, rules_of
from scripts.strength import replay
from tests.broken import defects
from tests.broken.store_base import SoundStore
from tests.broken.store_fidelity import RefusesDotsInScopes
from tests.broken.store_promises import RefusesBlankCues, SoundLister, UpsertKeepsOldOwner
from tests.broken.store_recall import LimitsBeforeFilter
from tests.conformant.store_designs import DESIGNS, Notebook, OrgChart, TaggedNotes, UserColumn

MODELS = {
    "descendants": {"visibility": "descendants"},
    "tags": {"visibility": "tags"},
    "exact": {"visibility": "exact"},
    "three tags": {"visibility": "tags", "kinds": ["user", "agent", "run"]},
    "one user id": {"visibility": "exact", "kinds": ["user"]},
}

_NEED_SEVERAL_VISIBLE_SCOPES = {
    *("OwnScopeOnly", "SkipsMiddleAncestors", "RecordTakesQueryScope", "ClimbsThirtyTwoLevels"),
    *("NearestScopeFirst", "LimitPerAncestor", "ShadowsAncestorsId", "DeleteReachesAncestors"),
    "DeleteReachesDescendants",
}
_NEED_ANY_KINDS = {"ComparesThreeLevels", "ClimbsThirtyTwoLevels", "KindsCollideWithOwnKeys"}
_NEED_SEVERAL_LEVELS = {
    *("ComparesRootOnly", "StoreIgnoresKinds", "JoinsLevelsWithSlash", "ProceduresAreTenantWide"),
    "AnyLevelIsEnough",
    *("KeyLeavesOutScope", "DeleteReachesSibling", "StoreParentSeesChildren", "ScopeAsTags"),
}
# Under these models, what these adapters do is right.
NO_DEFECT = {
    "descendants": {"StoreParentSeesChildren"},
    "tags": {"StoreParentSeesChildren"},
    "exact": _NEED_SEVERAL_VISIBLE_SCOPES,
    "three tags": _NEED_ANY_KINDS | {"JoinsLevelsWithSlash", "StoreParentSeesChildren"},
    "one user id": _NEED_SEVERAL_VISIBLE_SCOPES | _NEED_ANY_KINDS | _NEED_SEVERAL_LEVELS,
}


def under(traits, factory):
    return type(factory.__name__, (factory,), {"traits": getattr(factory, "traits", {}) | traits})


cases_of = cache(replay.cases_of)


@pytest.mark.parametrize("factory", DESIGNS, ids=lambda factory: factory.__name__)
def test_a_correct_store_of_another_design_passes(factory):
    store = replay.Subject(factory)
    found = {
        rule.id: store.first_failure(rule, cases_of(rule)) for rule in rules_of("store") if store.takes(rule)
    }
    assert {id: alarm.failure for id, alarm in found.items() if alarm} == {}


@pytest.mark.parametrize("model", MODELS)
def test_each_defect_is_caught_under_each_model(model):
    sound, escaped = replay.Subject(under(MODELS[model], SoundLister)), []
    for defect in defects("store"):
        rule = find_rule(defect.caught_by)
        if (
            issubclass(defect.factory, SoundStore)
            and sound.takes(rule)
            and rule.id != "store.mixed-history"  # it takes seconds for each, and aims at no one model
            and defect.name not in NO_DEFECT[model]
        ):
            broken = replay.Subject(under(MODELS[model], defect.factory))
            found = broken.first_failure(rule, cases_of(rule, level=defect.level))
            # A case that fails every store under this model catches nothing.
            if not found or sound.first_failure(rule, [found.case]):
                escaped.append(defect.name)
    assert escaped == []


@pytest.mark.parametrize("factory", [TaggedNotes, OrgChart, Notebook], ids=lambda factory: factory.__name__)
def test_races_hold_a_store_to_its_own_design_too(factory):
    class OnOneLoop(factory):
        traits = factory.traits | {"threads": True}

        async def write(self, records):
            return super().write(records)

        async def recall(self, scope, cue, limit):
            return super().recall(scope, cue, limit)

        async def delete(self, scope, record_ids):
            super().delete(scope, record_ids)

    rule, store = find_rule("store.overlapping-calls"), replay.Subject(OnOneLoop)
    assert store.takes(rule) and store.first_failure(rule, cases_of(rule)[:1]) is None


class Undeclared(LimitsBeforeFilter):
    def __init__(self, workdir, model="exact", traits=None):
        super().__init__(workdir)
        self.model, self.traits = model, traits

    def visibility(self):
        return self.model


class LastIdOnly(SoundStore):
    def sees(self, query, stored_at):
        return query[-1][1] == stored_at[-1][1]


class UndeclaredUserColumn(UserColumn):
    traits = None


def check(name, rules=(), known_failures=None, **options):
    settings = CheckSettings(
        families=["store"], rules=rules, jobs=1, failures_folder=None, known_failures=known_failures
    )
    return run_check(AdapterSpec(f"{__name__}:{name}", options=options), settings)


@pytest.mark.parametrize(
    ("name", "options", "line"),
    [
        ("Undeclared", {"model": "exact"}, '{"visibility": "exact"}'),
        ("Undeclared", {"model": "descendants"}, '{"visibility": "descendants"}'),
        ("Undeclared", {"model": "tags"}, '{"visibility": "tags"}'),
        ("LastIdOnly", {}, '{"visibility": "exact", "kinds": ["user"]}'),
        ("UndeclaredUserColumn", {}, '{"visibility": "exact", "kinds": ["user"]}'),
    ],
)
def test_an_undeclared_design_is_one_failure_that_gives_the_line(name, options, line):
    result = check(name, **options)
    [failed] = result.with_status("failed")
    assert f"add `traits = {line}`" in failed.headline
    assert not result.ok and not result.with_status("passed")
    print_check(result, terminal := io.StringIO())
    assert terminal.getvalue().count("not run until store.ancestors-visible passes") == 1


def test_with_the_line_added_the_real_fault_is_found():
    rules = ["store.ancestors-visible", "store.scopes-isolated", "store.limit-after-filter"]
    result = check("Undeclared", rules, traits={"visibility": "exact"})
    assert [rule.id for rule in result.with_status("failed")] == ["store.limit-after-filter"]


def test_listing_the_one_failure_as_known_hides_no_other(tmp_path):
    (tmp_path / "known.toml").write_text('"store.ancestors-visible" = "by design"')
    result = check(
        "Undeclared", ["store.ancestors-visible", "store.limit-after-filter"], tmp_path / "known.toml"
    )
    other = next(rule for rule in result.with_status("failed") if rule.id == "store.limit-after-filter")
    assert "miss 1 of the exact matches" in other.headline


def test_a_store_that_refuses_odd_scopes_fails_only_the_rule_about_them():
    store = replay.Subject(RefusesDotsInScopes)
    rules = [
        find_rule(f"store.{id}") for id in ("any-scope", "identity-includes-scope", "delete-exact-scope")
    ]
    assert [rule.id for rule in rules if store.first_failure(rule, cases_of(rule))] == ["store.any-scope"]


def test_a_text_written_over_another_owners_is_shown_as_that():
    rule = find_rule("store.identity-includes-scope")
    found = replay.Subject(UpsertKeepsOldOwner).first_failure(rule, cases_of(rule))
    assert "beside the one written" in str(found.failure)


def test_an_id_that_came_back_changed_is_not_shown_as_a_leak():
    class MintsForAnEmptyId(SoundStore):
        def stored(self, record):
            return record | {"record_id": record["record_id"] or "minted"}

    rule = find_rule("store.exact-or-refused")
    found = replay.Subject(under(MODELS["exact"], MintsForAnEmptyId)).first_failure(rule, cases_of(rule))
    assert "beside the one written" in str(found.failure)


def test_a_store_may_keep_a_blank_text_and_take_no_blank_cue():
    rule = find_rule("store.exact-or-refused")
    assert replay.Subject(RefusesBlankCues).first_failure(rule, cases_of(rule)) is None
