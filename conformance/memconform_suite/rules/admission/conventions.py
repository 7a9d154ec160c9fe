"""Ways to spell an entry that are our own choice. Each case below holds one of them, and no other."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from memconform_suite.cases import Case
from memconform_suite.generators.recalls import Recall, in_rank_order
from memconform_suite.generators.rows import ABSENT, PATH, USER, Batch, Comparison, Edit, Row, good_row
from memconform_suite.rule import Convention

_PLAIN = good_row("m1").edited({"importance": 5})
_UNNAMED_FIELDS = ("node_id", "created_at")


def _field(row: Row, name: str) -> Any:
    outer, _, key = name.rpartition(".")
    holder = row.entry.get(outer) if outer else row.entry
    return holder.get(key, ABSENT) if isinstance(holder, dict) else ABSENT


def _in_rows(without: Callable[[Row], Row]) -> Callable[[Case], Case]:
    return lambda part: without(part) if isinstance(part, Row) and part.entry is not None else part


def _respelling(name: str, ours: object, plain: object) -> Callable[[Case], Case]:
    return _in_rows(lambda row: row.edited({name: plain}) if _field(row, name) == ours else row)


def _spelled(name: str, ours: object, plain: object, cause: str) -> Convention:
    return Convention(_alone({name: ours}), _respelling(name, ours, plain), cause)


def _alone(edit: Edit) -> Batch:
    return Batch([_PLAIN.edited(edit)])


NO_PATH = (
    _spelled(PATH, None, ABSENT, "taking a null `scope_path` for a path. It means that there is none."),
    _spelled(PATH, "", ABSENT, "taking an empty `scope_path` for a path. It means that there is none."),
    _spelled("metadata", None, {}, "taking null for bad `metadata`. It counts as empty."),
    _spelled("metadata", ABSENT, {}, "demanding `metadata`. An entry may have none."),
)
NO_LAYER = _spelled("layer", ABSENT, "semantic", "not taking an entry without a `layer` for `semantic`.")
NO_IMPORTANCE = Convention(
    Comparison([_PLAIN, good_row("absent")]),
    _respelling("importance", ABSENT, 5),
    "demanding an `importance`, or a default salience of 0.5. An entry without one counts as importance 5.",
)


def _no_tenant(spelling: str, is_so: Callable[[Any], bool], example: object) -> Convention:
    def with_tenant(row: Row) -> Row:
        if row.record and is_so(_field(row, "tenant_id")):
            return row.edited({"tenant_id": row.record.scope[0][1]})
        return row

    cause = f"demanding a `tenant_id` beside a path. It may be {spelling}."
    return Convention(_alone({"tenant_id": example}), _in_rows(with_tenant), cause)


def _is_whitespace(value: object) -> bool:
    return isinstance(value, str) and value.isspace()


NO_TENANT = (
    _no_tenant("absent", lambda id: id is ABSENT, ABSENT),
    _no_tenant("null", lambda id: id is None, None),
    _no_tenant("empty", lambda id: id == "", ""),
    _no_tenant("only whitespace", _is_whitespace, " "),
)


def _no_words(spelling: str, is_so: Callable[[Any], bool], example: str) -> Convention:
    def with_words(row: Row) -> Row:
        if not (row.record and is_so(row.record.text)):
            return row
        text = f"some{row.record.text}text"
        return replace(row.edited({"content": text}), record=replace(row.record, text=text))

    case = Batch([good_row("m1", text=example).edited({"importance": 5})])
    return Convention(case, _in_rows(with_words), f"dropping or trimming a `content` that is {spelling}.")


NO_WORDS = (_no_words("empty", lambda text: text == "", ""), _no_words("whitespace", _is_whitespace, " "))


def _without_unnamed_fields(row: Row) -> Row:
    has_some = any(name in row.entry for name in _UNNAMED_FIELDS)
    return row.edited(dict.fromkeys(_UNNAMED_FIELDS, ABSENT)) if has_some else row


UNNAMED_FIELDS = Convention(
    _alone({"node_id": "node-7", "created_at": "1999-12-31T23:59:59Z"}),
    _in_rows(_without_unnamed_fields),
    "refusing or using a field that the contract does not name, such as `node_id` or `created_at`.",
)


def _with_an_entry(part: Case) -> Case:
    if isinstance(part, Recall) and not part.rows:
        return in_rank_order(USER, [_PLAIN], part.limit)
    return Batch([_PLAIN]) if part == Batch([]) else part


NO_ENTRIES = Convention(Batch([]), _with_an_entry, "taking an empty list of entries for an error.")
