"""Telling a store of another design from a faulty one, so that its owner is told which line to add."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

from memconform_suite.answers import Record, Scope
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.expect import Described
from memconform_suite.failures import Crashed, MalformedAnswer, WrongAnswer
from memconform_suite.store_model.visibility import VISIBILITIES, WHAT_IS_SEEN, sees

_ACME, _ANN, _BOB = ["tenant", "acme"], ["user", "ann"], ["user", "bob"]
_SCOPES: tuple[Scope, ...] = (
    *([_ACME], [_ACME, _ANN], [_ACME, _ANN, ["session", "s1"]], [_ACME, _BOB]),
    *([["tenant", "oak"], _ANN], [_ANN]),
)
_USERS: tuple[Scope, ...] = ([_ANN], [_BOB])
_TEXTS = ("amber heron", "crimson badger", "golden camel", "indigo dolphin", "ivory falcon", "khaki gecko")
_ONE_USER_ID = {"visibility": "exact", "kinds": ["user"]}

_Sees = Callable[[Scope, Scope], bool]


class Lineage(Case, frozen=True):
    scope: Scope


RECOGNITION = Lineage([])  # the case that asks only whether the store has a design that it has not declared


class UndeclaredDesign(WrongAnswer):
    """The store behaves like one with other traits."""


def require_declared_design(adapter: Adapter) -> None:
    """Raises `UndeclaredDesign`. A store that fits no design at all is left to the other cases."""
    if adapter.traits.visibility != "ancestors" or adapter.traits.kinds is not None:
        return
    scopes, designs = _SCOPES, list(_designs())
    if (seen := _who_sees_what(adapter, scopes)) is None:
        adapter.start_over()
        scopes, designs = _USERS, [(_ONE_USER_ID, partial(sees, "exact"))]
        seen = _who_sees_what(adapter, scopes)
    for traits, model in designs:
        if seen == [model(query, stored_at) for query in scopes for stored_at in scopes]:
            adapter.calls.clear()  # dozens of right answers would bury the one line that matters
            raise _undeclared(traits, _first_surprise(scopes, seen))


def _designs() -> Iterator[tuple[dict[str, Any], _Sees]]:
    yield from (({"visibility": name}, partial(sees, name)) for name in VISIBILITIES if name != "ancestors")
    yield _ONE_USER_ID, lambda query, stored_at: query[-1][1] == stored_at[-1][1]
    yield _ONE_USER_ID, lambda query, stored_at: _user(query) == _user(stored_at)


def _user(scope: Scope) -> str | None:
    return next((id for kind, id in scope if kind == "user"), None)


def _who_sees_what(adapter: Adapter, scopes: tuple[Scope, ...]) -> list[bool] | None:
    """None if the store cannot take these scopes."""
    records = [
        Record(record_id=f"r{n}", layer="semantic", text=text, scope=scope, salience=0.5, origin="")
        for n, (scope, text) in enumerate(zip(scopes, _TEXTS, strict=False), 1)
    ]
    with suppress(Crashed, MalformedAnswer, WrongAnswer):
        batch = adapter.call("write", records)
        if adapter.has("flush"):
            adapter.call("flush", batch)
        return [_finds(adapter, query, each["text"]) for query in scopes for each in records]
    return None


def _finds(adapter: Adapter, query: Scope, text: str) -> bool:
    return any(found["text"] == text for found in adapter.call("recall", query, text, 20))


def _first_surprise(scopes: tuple[Scope, ...], seen: list[bool]) -> str:
    for (query, stored_at), is_seen in zip(product(scopes, repeat=2), seen, strict=True):
        if is_seen != sees("ancestors", query, stored_at):
            verb = "saw" if is_seen else "did not see"
            return f"{json.dumps(query)} {verb} a record at {json.dumps(stored_at)}"
    return "it failed on scopes with a tenant, and took those with only a user"


def _undeclared(traits: dict[str, Any], surprise: str) -> UndeclaredDesign:
    one_id = ", with one user id to a row" * ("kinds" in traits)
    return UndeclaredDesign(
        f"the store has another visibility. If that is its design, add `traits = {json.dumps(traits)}` "
        "to the adapter",
        Described(f"ancestors, the default: a query sees {WHAT_IS_SEEN['ancestors']}"),
        Described(
            f"{traits['visibility']}{one_id}: a query sees {WHAT_IS_SEEN[traits['visibility']]};\n{surprise}"
        ),
    )
