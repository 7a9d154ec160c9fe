"""Which fields of a table SQL can read, and how."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from memconform.stores.source import StoredRow
from memconform.stores.sql.quoting import literal

Kind = Literal["text", "integer", "json"]  # the last is any value but a text or an object
Path = tuple[str, ...]

_MOST_PATHS = 200  # in one column of JSON; each costs a look-up in every row
# DuckDB also takes trailing commas, and more spellings of NaN than Python does.
_LENIENT_JSON = r",\s*[}\]]|(^|[:,\[])\s*[-+]?(?i:nan|inf)"


class Column(NamedTuple):
    sql: str  # gives a text as it is, another value as JSON, and NULL for none
    kind: Kind
    microseconds: str | None = None  # SQL for a column whose type is a time


@dataclass
class Schema:
    """A row is regular if all its values are in these columns, and of their kinds. SQL reads no other row."""

    relation: str
    columns: dict[str, Column] = field(default_factory=dict)  # by dotted path
    # Where all `conditions` hold, rows that agree in `shape` have the same fields, with the same types.
    shape: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    dotted: set[str] = field(default_factory=set)  # as `StoredRow.dotted`
    _taken: set[str] = field(default_factory=set)

    def add(self, path: Path, column: Column) -> None:
        name = ".".join(path)
        if any("." in key for key in path[1:]):
            self.dotted.add(name)
        if name in self._taken:  # as with {"a.b": 1} and {"a": {"b": 2}}
            self.columns.pop(name, None)
        else:
            self.columns[name] = column
        self._taken.add(name)

    def cell(self, name: str | None) -> str:
        return self.columns[name].sql if name is not None and name in self.columns else "NULL::VARCHAR"

    def add_json(self, sql: str, name: Path, sample: Iterable[Any], root: str = "") -> None:
        """Adds the commonest members that the sample has of a column of JSON."""
        objects, kinds = _members(sample)
        leaves = [path for path in kinds if path not in objects]
        cells = f"cells{len(self.shape)}"
        lists = {"extract_string": leaves or [()], "type": kinds, "keys": objects or [()]}
        selected = (
            f"{'try' * bool(name)}(json_{way}({sql}, {_pointers(root, paths)})) AS {cells}_{way}"
            for way, paths in lists.items()
        )
        self.relation = f"(SELECT *, {', '.join(selected)} FROM {self.relation})"
        for at, path in enumerate(leaves, 1):
            self.add(name + path, Column(f"{cells}_extract_string[{at}]", _usual(kinds[path])))
        self.shape.append(f"{cells}_type")
        # An unknown key, or one that comes twice, makes more keys than members that were found.
        is_known = f"len(flatten({cells}_keys)) = list_count({cells}_type) - 1"
        self.conditions.append(f"({sql} IS NULL OR {is_known})" if name else is_known)

    def add_json_text(self, sql: str, name: str, sample: Iterable[Any]) -> None:
        """For a column of text, in which Python takes what is no object or list of strict JSON for text."""
        self.add_json(sql, (name,), sample)
        self.conditions.append(
            f"({sql} IS NULL OR {sql}[1] IN ('{{', '[') AND NOT regexp_matches({sql}, '{_LENIENT_JSON}'))"
        )

    def tell_lengths(self, name: str | None) -> None:
        """Lists of another length make another shape, so that the survey finds a namespace's rare level."""
        if name in self.columns and self.columns[name].kind == "json":
            self.shape.append(f"try(json_array_length({self.cell(name)}))")

    def fits(self, row: StoredRow) -> bool:
        # In a column of plain values, `{}` has the shape of any other object.
        return self.columns.keys().isdisjoint(row.empty_objects) and all(
            value is None or (name in self.columns and self.columns[name].kind in _kinds_of(value))
            for name, value in row.fields.items()
        )


def _members(sample: Iterable[Any]) -> tuple[list[Path], dict[Path, Counter[Kind]]]:
    """The paths of the objects; and every path, with the kinds of its values."""
    found: defaultdict[Path, Counter[Kind]] = defaultdict(Counter)
    rows, objects = Counter[Path]({(): 0}), set[Path]()
    waiting: list[tuple[Path, Any]] = [((), value) for value in sample]
    for path, value in waiting:
        rows[path] += 1
        if type(value) is dict:
            objects.add(path)
            waiting += [((*path, key), member) for key, member in value.items() if key.isprintable()]
        elif value is not None:
            found[path][_kinds_of(value)[0]] += 1
    kinds = {path: found[path] for path, _ in rows.most_common(_MOST_PATHS)}  # so none lacks its parent
    return [path for path in kinds if path in objects], kinds


def _kinds_of(value: Any) -> Sequence[Kind]:
    """The narrowest first. DuckDB gives a larger whole number the type of a fraction."""
    if type(value) is str:
        return ("text",)
    return ("integer", "json") if type(value) is int and -(2**63) <= value < 2**63 else ("json",)


def _usual(kinds: Counter[Kind]) -> Kind:
    return "text" if 2 * kinds["text"] >= kinds.total() else "json" if kinds["json"] else "integer"


def _pointers(root: str, paths: Iterable[Path]) -> str:
    escaped = ("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path) for path in paths)
    return f"[{', '.join(literal(root + pointer) for pointer in escaped)}]"
