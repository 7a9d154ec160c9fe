"""What names suggest, and the thresholds of learning.

A guess may ask, word a cause, or choose what to compare. It never turns a difference into agreement:
whatever a guess leaves over is compared, or is a question.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

TEXT_NAMES = frozenset(
    {"text", "content", "memory", "document", "data", "pagecontent", "body", "note", "fact", "message"}
)
ID_NAMES = ("id", "recordid", "memoryid", "uuid", "key", "docid")
# What applications call an owner, root first. Those in one group may well be one level by two names.
KIND_GROUPS = (
    ("tenant", "org", "organization", "organisation", "workspace", "project", "app", "account", "customer"),
    ("account", "customer", "user", "username", "owner", "tenant"),
    ("agent", "assistant"),
    ("run", "session", "thread", "conversation"),
)
KINDS = tuple(dict.fromkeys(kind for group in KIND_GROUPS for kind in group))
HOLDERS = KINDS[: KINDS.index("agent")]  # whose memory it is, and not who wrote it or when
_ONLY_WITH_ID = {"project", "app", "assistant", "run", "conversation"}  # alone, these are often plain labels
_KIND_BY_NAME = {f"{kind}id": kind for kind in KINDS} | {k: k for k in KINDS if k not in _ONLY_WITH_ID}
# By such fields and values, applications mark a row as not to be served.
_GONE = frozenset(
    {"deleted", "removed", "archived", "retracted", "expired", "hidden", "inactive", "disabled", "draft"}
    | {"invalid", "invalidated", "superseded", "forgotten", "tombstone", "softdeleted", "trashed", "paused"}
)
_ENDS = frozenset({"expires", "expiry", "expiration", "expirationdate", "validuntil", "validto"})
_THERE = frozenset({"active", "enabled", "visible", "valid"})
_STATES = frozenset({"state", "status"})
_COPIES = frozenset({"raw", "legacy", "old", "original", "previous", "backup", "archive", "copy", "imported"})
_FILLERS = frozenset({"at", "on", "is", "id", "by", "of"})
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
# Also any verb in the past, such as `created` or `last_seen`.
_TIME_WORD = re.compile(
    r"time|date|stamp|epoch|unix|expir|ed(at|on)?\b|\b(ts?|at|on|when|since|until|from|last|sent|due|start|end)\b"
)
_NO = frozenset({"false", "f", "no", "n", "0", "0.0"})
_LINK = re.compile(r"(parent|child|children|prev|previous|next|(in)?replyto)(message|msg|node)?(uu)?(ids?)?")
# By these, rows look like the messages of a conversation.
_SESSIONS = ("conversation", "conv", "thread", "chat", "dialog", "dialogue", "session", "room", "run")
_POSITION = re.compile(
    r"(message|msg|turn|sort)?(position|pos|seq|sequence|index|idx|ordinal|order|turn)(number|num|no)?"
)
ALSO_OTHER_LABELS = frozenset({"type", "messagetype", "author", "from"})  # unless they hold both of the next
SPEAKER_NAMES = frozenset({"role", "sender", "speaker", "isuser", "isbot"}) | ALSO_OTHER_LABELS
PROVENANCE_NAMES = frozenset({"source", "origin", "createdby", "attributedto", "scope"})  # of a memory
ASKERS, ANSWERERS = ("user", "human", "customer"), ("assistant", "ai", "bot", "model", "agent", "gpt")
LARGEST_SERIAL = 10**9  # a larger number may be a time, or a hash
SHORTEST_RANDOM_ID = 16  # no other field has such a value by chance

LONGEST_YES = 4  # two such short words are a yes and a no, in any language
MOST_MATCHES = 20  # a value that more rows have does not tell which row is which
RENAMED_SHARE = 0.75  # of a field's values that another field must have, to be compared with it
# The first part of the rows after is enough to learn from, if it shows what became of every field.
FIRST_SHARE, FIRST_ROWS, ENOUGH_PAIRS = 16, 50_000, 10

BY_CHANCE = 0.05  # a drop that noise gives less often than this is clear
USUAL_RECALL, STARVED_RECALL = 0.9, 0.5  # clearly below the first is a question, and the second a failure
HIGH_RECALL = 0.95  # below it, hits that differ from those before are a question although misses explain them
CUTOFF_SHARE = 0.75  # of the searches with few results, which one cutoff by score must explain to be believed
IN_ORDER_SHARE = 0.9  # of the searches, whose hits must be in the order of their vectors to measure a recall


def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name


@lru_cache(maxsize=1 << 16)
def leaf(name: str) -> str:
    """`metadata.created_at` and `createdAt` have one leaf."""
    return normalize_name(name.rpartition(".")[2])


def words_of(name: str) -> set[str]:
    return {word.casefold() for word in _BETWEEN_WORDS.split(name) if word} - _FILLERS


def is_kept_copy(name: str) -> bool:
    """Whether the name says that nothing but people read it."""
    return not _COPIES.isdisjoint(words_of(name))


def names_an_editor(name: str) -> bool:
    """Whoever wrote a row may well own it, but not whoever changed or reviewed it."""
    return leaf(name).endswith("edby") and not leaf(name).startswith(("created", "owned"))


def may_hide(word: str) -> bool:
    """Whether a namespace with this word may be where an application puts what it no longer serves."""
    return not _GONE.isdisjoint(normalize_name(word) + ending for ending in ("", "d", "ed")) or is_kept_copy(
        word
    )


def kind_named(name: str) -> str | None:
    """`userId`, `metadata.user_id` and `user.id` all name a user."""
    parent = name.rpartition(".")[0]
    return _KIND_BY_NAME.get(f"{leaf(parent)}id" if leaf(name) == "id" else leaf(name))


def level_meant(word: str, kinds: Collection[str]) -> str | None:
    """A hint for somebody who wrote the name of a field, such as `user_id`, for that of its level."""
    kind = kind_named(word)
    return (
        f"write {kind} for {word}, as parity names a level" if kind in kinds and word not in kinds else None
    )


def are_other_kinds(one: str | None, other: str | None) -> bool:
    """Whether both are usual kinds of owner, and nobody would give one the name of the other."""
    return (
        one in KINDS and other in KINDS and not any(one in group and other in group for group in KIND_GROUPS)
    )


def may_link(name: str) -> bool:
    """Whether its numbers may be the ids of other rows. Any count would be among those by chance."""
    return names_link(name) or (leaf(name).endswith(("id", "ids", "ref", "refs")) and not kind_named(name))


def names_link(name: str) -> bool:
    """Whether it speaks of another row, and not of something else that has an id."""
    return bool(_LINK.fullmatch(leaf(name)))


def session_rank(name: str, kind: str | None = None) -> int | None:
    """How likely it names a conversation; lower is likelier. `kind` is that of its level, if it is one."""
    word = (
        kind if kind in _SESSIONS else kind_named(name) or leaf(name).removesuffix("uuid").removesuffix("id")
    )
    return _SESSIONS.index(word) if word in _SESSIONS else None


def names_position(name: str) -> bool:
    return bool(_POSITION.fullmatch(leaf(name)))


def names_message_id(name: str) -> bool:
    return leaf(name) in ("id", "messageid", "msgid", "eventid", "itemid", "rowid")


def names_time(name: str) -> bool:
    return leaf(name).endswith(("at", "time", "timestamp", "ts", "date", "created"))


def suggests_time(name: str) -> bool:
    """Stricter than `names_time`: `contacts` and `seat` suggest none."""
    words = [word.casefold() for word in _BETWEEN_WORDS.split(name.rpartition(".")[2]) if word]
    return bool(_TIME_WORD.search(" ".join(words))) or mark_named(name) in ("ends", "gone")


def time_rank(name: str) -> int:
    """Lowest for the time at which a message was written."""
    return (
        0
        if re.search("creat|sent|timestamp", leaf(name))
        else 1 + bool(re.search("updat|modif|edit", leaf(name)))
    )


def mark_named(name: str) -> str | None:
    """What a field such as `is_deleted`, `valid_until`, `active` or `state` may say of its row."""
    word = leaf(name).removeprefix("is")
    marks = {"gone": _GONE, "ends": _ENDS, "there": _THERE, "state": _STATES}
    return next((mark for mark, words in marks.items() if {word, word.removesuffix("at")} & words), None)


def hiding_values(mark: str) -> Callable[[Any], bool]:
    if mark in ("state", "there"):
        return lambda value: normalize_name(str(value)) in (_GONE if mark == "state" else _NO)
    return lambda value: value != "" and str(value).casefold() not in _NO


def is_round(count: int) -> bool:
    """A size that a page might have."""
    return (str(count).rstrip("0") in ("1", "2", "25", "5") and count >= 10) or count in (256, 512, 1024)
