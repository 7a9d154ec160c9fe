"""Each trait that excuses something excuses only that, and only where it is declared."""

import pytest

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.rules import find_rule
from scripts.strength import replay
from tests.broken.store_base import Refused, SoundStore
from tests.broken.store_promises import SoundLister
from tests.broken.store_recall import LimitsBeforeFilter, OverFetchesAThousand
from tests.memconform_suite.rules.test_store_designs import cases_of, under

APPROXIMATE = {"index": "approximate"}


def fails(factory, traits, name):
    rule = find_rule(f"store.{name}")
    return bool(replay.Subject(under(traits, factory)).first_failure(rule, cases_of(rule)))


class CannotReachSome(SoundStore):
    """As in a graph index, a few rows of many have no link that leads to them."""

    def visible(self, scope):
        rows = [row for place, row in enumerate(self.rows.values()) if len(self.rows) < 17 or place % 37]
        return [row for row in rows if self.sees(scope, row["scope"])]


class RefusesPeriods(SoundStore):
    def stored(self, record):
        if any("." in part for level in record["scope"] for part in level):
            raise Refused("period")
        return record


class Trims(SoundStore):
    def sees(self, query, stored_at):
        return self.matches(
            query, stored_at, lambda one, other: [*map(str.strip, one)] == [*map(str.strip, other)]
        )

    def recall(self, scope, cue, limit):
        return super().recall(scope, cue.strip(), limit)


class KeepsTwoKeysForItself(SoundLister):
    traits = {"metadata": True}

    def stored(self, record):
        kept = {key: value for key, value in record["metadata"].items() if key not in ("id", "user_id")}
        return record | {"metadata": kept}


@pytest.mark.parametrize(
    ("factory", "traits", "rule"),
    [
        (CannotReachSome, APPROXIMATE, "found-among-many"),
        (CannotReachSome, APPROXIMATE, "equal-texts-all-recalled"),
        (RefusesPeriods, {"refuses": "."}, "any-scope"),
        (Trims, {"trims": "whitespace"}, "scopes-compared-exactly"),
        (Trims, {"trims": "whitespace"}, "any-text"),
        (KeepsTwoKeysForItself, {"reserved": ["id", "user_id"]}, "metadata-unchanged"),
    ],
)
def test_a_design_passes_only_where_it_is_declared(factory, traits, rule):
    assert (fails(factory, {}, rule), fails(factory, traits, rule)) == (True, False)


class SearchesTheFirstThousand(SoundStore):
    def visible(self, scope):
        return super().visible(scope)[:1000]


class MissesAmongFew(SoundStore):
    def recall(self, scope, cue, limit):
        return super().recall(scope, cue, min(limit, 10))


class MetadataMovesTheRecord(KeepsTwoKeysForItself):
    def stored(self, record):
        *above, (kind, id) = record["scope"]
        return super().stored(record) | {"scope": [*above, [kind, record["metadata"].get("user_id", id)]]}


@pytest.mark.parametrize(
    ("factory", "traits", "rule"),
    [
        (LimitsBeforeFilter, APPROXIMATE, "limit-after-filter"),
        (OverFetchesAThousand, APPROXIMATE, "limit-after-filter"),
        (SearchesTheFirstThousand, APPROXIMATE, "found-among-many"),
        (MissesAmongFew, APPROXIMATE, "equal-texts-all-recalled"),
        (RefusesPeriods, {"refuses": "/"}, "any-scope"),
        (KeepsTwoKeysForItself, {"reserved": ["id"]}, "metadata-unchanged"),
        (MetadataMovesTheRecord, {"reserved": ["id", "user_id"]}, "metadata-unchanged"),
    ],
)
def test_a_fault_is_still_caught(factory, traits, rule):
    assert fails(factory, traits, rule)


def test_an_approximate_index_that_filters_first_passes():
    assert not fails(CannotReachSome, APPROXIMATE, "limit-after-filter")


class WritesAtOnce(SoundStore):
    flush = discard = None

    def __init__(self, workdir, traits):
        super().__init__(workdir)
        if traits is not None:
            self.traits = traits

    def write(self, records):
        SoundStore.flush(self, super().write(records))


class FlushesEarly(WritesAtOnce):
    def flush(self, batch):
        pass


@pytest.mark.parametrize(
    ("name", "traits", "counts"),
    [
        ("WritesAtOnce", None, "1 passed, 2 skipped;"),
        ("WritesAtOnce", {}, "1 passed, 1 skipped, 1 not applicable; not promised: durable;"),
        ("WritesAtOnce", {"without": ["flush"]}, "1 passed, 2 not applicable; not promised: flush, durable"),
        ("FlushesEarly", {"without": ["flush"]}, "1 passed, 1 failed, 1 not applicable"),
    ],
)
def test_a_method_that_is_lacking_is_a_skip_unless_the_traits_say_so(name, traits, counts):
    rules = ["store.pending-until-flushed", "store.survives-reopening", "store.limit-respected"]
    settings = CheckSettings(rules=rules, no_skips=True, jobs=1, failures_folder=None, profile="quick")
    result = run_check(AdapterSpec(f"{__name__}:{name}", options={"traits": traits}), settings)
    assert f"level: {counts}" in result.summary
    assert result.ok == ("skipped" not in counts and "failed" not in counts)
