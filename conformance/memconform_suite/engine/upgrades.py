"""Making sure, before any rule runs, that an upgrade which was asked for can be checked."""

from collections.abc import Sequence

from memconform.base.errors import InputError
from memconform_suite.engine.selection import skip_reason
from memconform_suite.rule import Rule
from memconform_suite.traits import Traits
from memconform_suite.transport.opening import connect, features_of
from memconform_suite.transport.spec import AdapterSpec

# What gives a record its shape and meaning. An upgrade that changes these is a migration.
_DESIGN = ("visibility", "kinds", "ids", "fields", "messages", "ordered_by")


def require_upgrade(
    spec: AdapterSpec, rules: Sequence[Rule], features: frozenset[str], traits: Traits
) -> None:
    if spec.written_by is None:
        return
    if not (upgrades := [rule for rule in rules if rule.is_upgrade]):
        raise InputError(
            "--written-by would check nothing, since no upgrade rule was selected. Those rules are strict: "
            "store.upgrade and audit.upgrade are in ruleset 2, and conversation.upgrade is in ruleset 3"
        )
    with connect(spec.written_by) as old:
        shared = features & features_of(spec.written_by.name, old)
    if all(skip_reason(rule, shared) for rule in upgrades):
        raise InputError(
            "--written-by would check nothing: both versions need a durable store, "
            "a durable conversation store or an audit"
        )
    for name in _DESIGN:
        if (before := getattr(old.traits, name)) != (after := getattr(traits, name)):
            raise InputError(
                f"the old version's trait `{name}` is {before!r}, and the new one's {after!r}; "
                "to check a move between two designs, use `memconform parity`"
            )
