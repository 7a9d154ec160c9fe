"""What an adapter says about its store: how it is designed, and what it promises."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Final, Literal, get_args

import msgspec

from memconform_suite.contract import Operator, Visibility
from memconform_suite.failures import MalformedAnswer

Field = Literal["layer", "salience", "origin"]
FIELDS: Final[tuple[Field, ...]] = get_args(Field)
Lackable = Literal[
    "flush", "discard", "delete", "pop_message", "clear_messages",
    "admission", "bridge", "audit", "store", "conversation", "capability",
]  # fmt: skip


class Traits(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    visibility: Visibility = "ancestors"
    kinds: tuple[str, ...] | None = None  # None allows any
    ids: Literal["scoped", "global", "minted"] = "scoped"
    fields: tuple[Field, ...] = FIELDS
    # None without traits: ruleset 1 asked only at the strict level for texts that hold no word.
    search: Literal["any", "keywords"] | None = None
    index: Literal["exact", "approximate"] = "exact"
    without: tuple[Lackable, ...] = ()  # methods and families that it lacks on purpose
    refuses: str = ""  # characters for which a scope may be refused
    trims: Literal["nothing", "whitespace"] = "nothing"  # at the ends of a scope's names, and of a cue
    reserved: tuple[str, ...] = ()  # keys of `metadata` that need not come back
    forgets: Literal["nothing", "served", "erased"] = "nothing"
    filters: tuple[Operator, ...] = ()  # those that `recall_where` must answer
    expires: Literal["never", "seconds", "days"] = "never"  # how exactly it keeps a record's `ttl`
    messages: Literal["any", "chat", "text"] = "any"  # the shapes that a conversation store takes
    ordered_by: Literal["arrival", "timestamp"] = "arrival"
    # Each boolean is a promise, which a rule can name in `promises`.
    ranked: bool = True
    rewrites: bool = True
    scoped_deletes: bool = True
    chinese: bool = False
    metadata: bool = False
    pages: bool = False
    atomic_appends: bool = True
    threads: bool = False
    processes: bool = False
    crashes: bool = False
    structure: bool = False  # the audit takes a transcript's own links as evidence

    def __post_init__(self) -> None:
        if self.ids == "scoped" and not self.scoped_deletes:
            raise ValueError(
                'without `scoped_deletes` an id alone names a record, so `ids` cannot be "scoped"'
            )
        if self.kinds is None:
            return
        if len(set(self.kinds)) < len(self.kinds) or not all(kind.strip() for kind in self.kinds):
            raise ValueError("`kinds` has a blank kind, or one kind twice")
        if not self.kinds and self.visibility != "exact":
            raise ValueError('a store with no `kinds` has one user, so its `visibility` must be "exact"')

    @property
    def are_declared(self) -> bool:
        return self.search is not None

    @property
    def promises(self) -> frozenset[str]:
        """Those that it makes, and a `disclaimer` for each need of a rule that it may lack."""
        made = {name: getattr(self, name) for name in _FLAGS}
        made |= {"scopes": self.kinds != (), "chosen_ids": self.ids != "minted"}
        made |= {"forgets": self.forgets != "nothing", "erases": self.forgets == "erased"}
        made |= {"filters": bool(self.filters), "expires": self.expires != "never"}
        made["json_messages"] = self.messages != "text"
        made["rewrites"] &= made["chosen_ids"]
        made |= dict.fromkeys(map(disclaimer, (*self.without, "durable")), self.are_declared)
        return frozenset(name for name in made if made[name])


def disclaimer(need: str) -> str:
    return f"without {need}"


_FLAGS: Final = tuple(field.name for field in msgspec.structs.fields(Traits) if field.type is bool)
# To have one of these methods is a promise too: an adapter without it skips nothing.
PROMISING_METHODS: Final = ("records", "parts_called")
PROMISES: Final = (
    *("scopes", "chosen_ids", *_FLAGS, "forgets", "erases", "filters", "expires", "json_messages"),
    *(*PROMISING_METHODS, *get_args(Lackable), "durable"),
)


def traits_from(declared: Any) -> Traits:
    """The traits in an adapter's attribute, or in its answer to `open`. None stands for the defaults."""
    if declared is None:
        return Traits()
    if not isinstance(declared, Mapping):
        raise MalformedAnswer('`traits` must be a mapping, such as {"visibility": "exact"}')
    keys = Traits.__struct_fields__
    for key in declared:
        if key not in keys:
            close = get_close_matches(str(key)[:200], keys, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(keys)}"
            raise MalformedAnswer(f"`traits` has the unknown key {str(key)[:200]!r}; {hint}")
    try:
        return msgspec.convert({"search": "any", **declared}, Traits)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise MalformedAnswer(f"`traits` is not valid: {error}{_choices(str(error))}") from None


def _choices(error: str) -> str:
    for field in msgspec.structs.fields(Traits):
        if f"$.{field.name}" in error and (words := _words_in(field.type)):
            return f"; choose from {', '.join(words)}"
    return ""


def _words_in(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [word for part in get_args(annotation) for word in _words_in(part)]
