"""Store rules wait while an adapter has not declared its visibility, since most would only repeat that."""

from collections.abc import Collection, Sequence

from memconform_suite.calling import Connection
from memconform_suite.engine.search import try_case
from memconform_suite.rule import Rule
from memconform_suite.store_model.recognition import RECOGNITION, UndeclaredDesign


def held_back(rules: Sequence[Rule], known: Collection[str], connection: Connection) -> dict[str, str]:
    """Why each such rule is skipped, by its id. The rule that names the cause always runs, and fails."""
    first = next((rule for rule in rules if rule.id == "store.ancestors-visible"), None)
    if first is None or "recall" not in connection.methods:
        return {}
    others = [rule.id for rule in rules if rule.family == first.family and rule is not first]
    if not others or any(id in known for id in (first.id, *others)):
        return {}  # whoever listed them has seen the failures, and wants the rest checked
    found = try_case(first, RECOGNITION, connection)
    is_undeclared = found and isinstance(found.failure, UndeclaredDesign)
    return dict.fromkeys(others, f"not run until {first.id} passes") if is_undeclared else {}
