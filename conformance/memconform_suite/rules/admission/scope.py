"""Where an admitted record lives, and which entries have no place at all."""

from collections.abc import Iterator
from itertools import product

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators import edits
from memconform_suite.generators.entries import good_rows, pathless_rows, spoiled_rows
from memconform_suite.generators.rows import ABSENT, LAYERS, PATH, ROOT, USER, Batch, Row, good_row
from memconform_suite.generators.scopes import LOADED_IDS, LOADED_KINDS, confusable_scopes, deep_scope
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL, UNSTORABLE_TEXTS, long_text
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.admission import conventions
from memconform_suite.rules.admission.judging import drawn_alone, each_alone, expect_admitted

_ORG = [["org", "acme"], ["team", "red"], ["user", "ann"]]
_SHAPES = (ROOT, USER, _ORG[:1], _ORG, deep_scope(12))


def _rows_with_paths() -> Iterator[Row]:
    for scope in (*_SHAPES, [["org", "oak"], ["tenant", "acme"]], [["user", "user"], ["agent", "user"]]):
        yield good_row("m1", scope)
    yield from (good_row("m1", deep_scope(depth)) for depth in (3, 4, 5, 9, 17, 33, 70, 300))
    yield from (good_row("m1", [*ROOT, [kind, "a"], ["last", "b"]]) for kind in LOADED_KINDS)
    yield from (good_row("m1", _ORG, layer=layer) for layer in LAYERS)
    yield from (good_row("m1", scope).edited(edit) for scope in (USER, _ORG[:1]) for edit in edits.NO_TENANT)
    yield from (good_row("m1", USER).edited(edit) for edit in edits.DISTRACTIONS)


@rule(
    "admission.path-is-scope",
    level=CORE,
    cases=[each_alone(_rows_with_paths), drawn_alone(good_rows())],
    conventions=conventions.NO_TENANT,
)
def path_is_the_scope(adapter: Adapter, batch: Batch) -> None:
    """An entry with a well-formed `scope_path` is admitted at that scope, with every level and kind.

    Usual cause: building the scope from `tenant_id`, or a scope type with a fixed depth or fixed kinds.
    """
    expect_admitted(adapter, batch, "scope")


def _rows_with_malformed_paths() -> Iterator[Row]:
    for scope in (USER, ROOT, deep_scope(12)):
        yield from map(good_row("m1", scope).spoiled, edits.malformed_paths(scope))
    slip = edits.malformed_paths(USER)[0]
    yield from (good_row("m1", USER, layer=layer).spoiled(slip) for layer in LAYERS)
    yield good_row("m1", USER).spoiled({**slip, "tenant_id": ABSENT})
    yield good_row("m1", USER, record_id="r1", origin="chat").spoiled({**slip, "importance": 10})


@rule(
    "admission.malformed-path-excluded",
    level=CORE,
    cases=[each_alone(_rows_with_malformed_paths), drawn_alone(spoiled_rows(edits.malformed_paths))],
)
def malformed_path_is_excluded(adapter: Adapter, batch: Batch) -> None:
    """An entry whose `scope_path` does not parse is excluded; it never falls back to the tenant.

    Usual cause: a fallback after a parse error, or pairing parts with `zip`, which drops an odd one.
    """
    expect_admitted(adapter, batch, "scope")


def _rows_without_paths() -> Iterator[Row]:
    yield from map(good_row("m1").edited, edits.NO_PATH)
    yield from (good_row("m1", layer=layer).edited({PATH: ABSENT}) for layer in LAYERS)
    yield from (good_row("m1").edited({PATH: ABSENT, **edit}) for edit in edits.DISTRACTIONS)


@rule(
    "admission.no-path-is-tenant-root",
    level=CORE,
    breadth=1,
    cases=[each_alone(_rows_without_paths), drawn_alone(pathless_rows())],
    conventions=conventions.NO_PATH,
)
def no_path_means_the_tenant_root(adapter: Adapter, batch: Batch) -> None:
    """An entry whose path is absent, null or empty lives at its tenant's root. Null metadata is empty.

    Usual cause: testing whether the key is there instead of whether it has a value.
    """
    expect_admitted(adapter, batch, "scope")


def _unattributable_rows() -> Iterator[Row]:
    for path, tenant in product(edits.NO_PATH, edits.BAD_TENANTS):
        yield good_row("m1").spoiled({**path, **tenant})
    for layer in LAYERS:
        row = good_row("m1", layer=layer, record_id="r1", origin="chat")
        yield row.spoiled({PATH: ABSENT, "tenant_id": ABSENT, "importance": 10, "node_id": "node-7"})
    for edit in edits.DISTRACTIONS:
        yield good_row("m1").spoiled({PATH: ABSENT, "tenant_id": ABSENT, **edit})


@rule("admission.unattributable-excluded", level=CORE, cases=[each_alone(_unattributable_rows)])
def unattributable_entry_is_excluded(adapter: Adapter, batch: Batch) -> None:
    """With no path, an entry whose tenant is absent, null, blank or holds U+001F is excluded.

    Usual cause: a default tenant, `str(None)`, or pasting the tenant id into a path unchecked.
    """
    expect_admitted(adapter, batch, "scope")


def _awkward_scopes() -> Iterator[Batch]:
    for text in (*AWKWARD_TEXTS, *LOADED_IDS, "a\x00b", long_text(300), long_text(5000)):
        yield Batch(
            [
                good_row("m1", [["tenant", text]]).edited({PATH: ABSENT}),
                good_row("m2", [["org", text], ["user", text]]),
                good_row("m3", [[text, "acme"], [text + "2", "ann"]]),
            ]
        )
    for one, other in confusable_scopes():
        yield Batch([good_row("m1", one), good_row("m2", other)])
    for pair in NEARLY_EQUAL:
        yield Batch([good_row(f"m{n}", [["tenant", id]]).edited({PATH: None}) for n, id in enumerate(pair)])


def _rows_with_ill_formed_ids() -> Iterator[Row]:
    for text in UNSTORABLE_TEXTS:
        yield good_row("m1", [["tenant", text]]).doubted({PATH: ABSENT})
        yield good_row("m1", [*ROOT, ["user", text]]).doubted({})


@rule(
    "admission.scope-ids-exact",
    level=CORE,
    cases=[Enumerated(_awkward_scopes), each_alone(_rows_with_ill_formed_ids, STRICT)],
)
def scope_ids_are_exact(adapter: Adapter, batch: Batch) -> None:
    """The kinds and ids of a scope are not trimmed, case-folded, normalised, cut or restricted.

    Usual cause: `strip()` or `lower()` on the way in, or an allow-list of characters.
    """
    expect_admitted(adapter, batch, "scope")


def _rows_with_blank_paths() -> Iterator[Row]:
    for edit in edits.blank_paths():
        yield good_row("m1").spoiled(edit)
        yield good_row("m1").spoiled({**edit, "tenant_id": ABSENT})


@rule("admission.blank-path-excluded", level=STRICT, cases=[each_alone(_rows_with_blank_paths)])
def blank_path_is_excluded(adapter: Adapter, batch: Batch) -> None:
    """An entry whose path is only whitespace is excluded: the legacy store served it to nobody.

    Usual cause: stripping the path before testing whether it is empty.
    """
    expect_admitted(adapter, batch, "scope")


def _rows_with_foreign_roots() -> Iterator[Row]:
    for scope in (*_SHAPES, [["org", "elm"], ["tenant", "acme"]]):
        yield good_row("m1", scope)
        yield from map(good_row("m1", scope).spoiled, edits.foreign_tenants(scope))
    for pair in NEARLY_EQUAL:
        for root, tenant in (pair, pair[::-1]):
            yield good_row("m1", [["tenant", root], ["user", "ann"]]).spoiled({"tenant_id": tenant})
    for layer in LAYERS:
        yield good_row("m1", USER, layer=layer, record_id="r1").spoiled({"tenant_id": "oak"})


@rule(
    "admission.foreign-root-excluded",
    level=STRICT,
    cases=[each_alone(_rows_with_foreign_roots), drawn_alone(spoiled_rows(edits.foreign_tenants))],
)
def foreign_root_is_excluded(adapter: Adapter, batch: Batch) -> None:
    """An entry whose path's root id differs from its non-blank `tenant_id` is excluded.

    Usual cause: trusting the path alone. The legacy store matched both, so it served the row to nobody.
    """
    expect_admitted(adapter, batch, "scope")
