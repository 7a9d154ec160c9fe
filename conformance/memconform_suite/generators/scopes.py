"""Scopes, and scopes that are easily taken for one another.

No scope here repeats a kind, since the contract leaves that open.
"""

from collections.abc import Iterator
from functools import cache

from hypothesis import strategies as st

from memconform_suite.answers import Scope
from memconform_suite.generators.choosing import choose
from memconform_suite.generators.text import NEARLY_EQUAL, near_misses, texts
from memconform_suite.legacy.visibility import SEPARATOR

__all__ = [
    "LOADED_IDS",
    "LOADED_KINDS",
    "confusable_scopes",
    "deep_scope",
    "ids",
    "related_scopes",
    "relatives",
    "scopes",
    "sees",
]

# Names to which an implementation may have given a meaning, though the contract gives them none.
LOADED_KINDS = (
    *("org", "team", "project", "workspace", "brand", "app", "sub_tenant", "user", "principal", "agent"),
    *("session", "conversation", "thread", "run", "namespace", "shared", "global"),
)
LOADED_IDS = (
    *("default", "global", "shared", "public", "system", "root", "admin", "all", "any", "unknown"),
    *("anonymous", "none", "legacy", "-", "0"),
)

_ROOT_KINDS = ("tenant", "org", "Tenant")
_INNER_KINDS = ("user", "sub_tenant", "session", "agent", "Team", "a/b", " kind ", "種類", "*")


def sees(query: Scope, stored_at: Scope) -> bool:
    """The contract's rule of visibility."""
    return query[: len(stored_at)] == stored_at


def _is_id(text: str) -> bool:
    return SEPARATOR not in text and bool(text.replace("\ufeff", "").strip())


def ids(*, storable: bool = True) -> st.SearchStrategy[str]:
    """Valid ids for a level or a record. If `storable`, they hold no NUL and no lone surrogate."""
    return st.one_of(st.sampled_from(("acme", "ann", "bob", "oak")), texts(storable=storable).filter(_is_id))


@cache
def scopes(*, min_depth: int = 1, max_depth: int = 4, storable: bool = True) -> st.SearchStrategy[Scope]:
    """Scopes of any root kind; they shrink towards a tenant root."""

    def build(root_kind: str, first_inner: int, names: list[str]) -> Scope:
        kinds = [root_kind, *_INNER_KINDS[first_inner:], *_INNER_KINDS[:first_inner]]
        kinds += [f"level{depth}" for depth in range(len(kinds), len(names))]
        return [[kind, name] for kind, name in zip(kinds, names, strict=False)]

    return st.builds(
        build,
        st.sampled_from(_ROOT_KINDS),
        st.integers(0, len(_INNER_KINDS) - 1),
        st.lists(ids(storable=storable), min_size=min_depth, max_size=max_depth),
    )


def deep_scope(depth: int) -> Scope:
    """A plain scope of this many levels, whose kinds are in no alphabetical order."""
    return [["tenant", "acme"], *([f"k{level * 7 % 10}{level}", f"n{level}"] for level in range(1, depth))]


def relatives(scope: Scope) -> list[Scope]:
    """The scope, its ancestors, and others that differ from it in one way. `sees` tells them apart."""
    found = [scope[:depth] for depth in range(len(scope), 0, -1)]
    found.append([*scope, [_unused_kind(scope), "child"]])
    for depth, (kind, id) in enumerate(scope):
        above, below = scope[:depth], scope[depth + 1 :]
        for level in ([kind, id + "2"], [_unused_kind(scope), id]):
            found += [[*above, level], [*above, level, *below]]
        found.append(above + below)
    found.append([*scope[:-2], *scope[-2:][::-1]])
    return [other for index, other in enumerate(found) if other and other not in found[:index]]


def _unused_kind(scope: Scope) -> str:
    kind = "other"
    while any(kind == used for used, _ in scope):
        kind += "x"
    return kind


@st.composite
def related_scopes(draw: st.DrawFn, scope: Scope) -> Scope:
    """An ancestor of the scope (or itself), one of its `relatives`, or the scope with a nearly equal id."""
    way = choose(draw, ("ancestor", "relative", "near miss"))
    if way == "relative":
        return choose(draw, relatives(scope))
    depth = draw(st.integers(0, len(scope) - 1))
    if way == "ancestor":
        return scope[: len(scope) - depth]
    kind, id = scope[depth]
    return [*scope[:depth], [kind, choose(draw, near_misses(id))], *scope[depth + 1 :]]


def confusable_scopes() -> Iterator[tuple[Scope, Scope]]:
    """Pairs of which neither sees the other, though some common shortcut says so. Try both directions."""
    root = ["tenant", "acme"]
    for one, other in NEARLY_EQUAL:
        yield [["tenant", one]], [["tenant", other]]
        yield [root, ["user", one]], [root, ["user", other]]
    for one, other in (("tenant", "org"), ("tenant", "Tenant"), ("tenant", "tenant "), ("tenant", "*")):
        yield [[one, "acme"]], [[other, "acme"]]
    kinds = ("agent", "User", "user ", "users", "use_", "*", "sub_tenant")
    for one, other in (*(("user", kind) for kind in kinds), ("caf\u00e9", "cafe\u0301")):
        yield [root, [one, "ann"]], [root, [other, "ann"]]
    yield [root, ["user", "ann"]], [root, ["ann", "user"]]
    yield [root, ["user", "ann"]], [["tenant", "oak"], ["user", "ann"]]
    yield [root, ["user", "a"], ["agent", "b"]], [root, ["agent", "b"], ["user", "a"]]
    yield [root, ["user", "a"], ["agent", "b"]], [root, ["user", "b"], ["agent", "a"]]
    yield [root, ["user", "a"], ["agent", "b"]], [root, ["agent", "b"]]
    # Each pair is one string once its parts are joined with these marks.
    marks = [(mark, mark) for mark in ("", "/", ":", ".", "|", ",", "-", "_", " ", "::", "\x1e")]
    for within, between in (*marks, (":", "/"), ("=", "/"), (":", "|"), ("=", ","), ("=", "&"), ("=", ";")):
        yield [root, ["user", "a"], ["agent", "b"]], [root, ["user", f"a{between}agent{within}b"]]
        yield [root, ["user", f"a{within}b"]], [root, [f"user{within}a", "b"]]
