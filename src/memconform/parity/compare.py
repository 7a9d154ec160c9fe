"""Parity between two sources: rows, mapping, keys, pairs, checks, and the verdict."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.machine import collecting_seldom
from memconform.base.progress import Progress, no_progress
from memconform.base.spool import Spool
from memconform.parity.checks.all import CHECKS
from memconform.parity.checks.listing import require_rows
from memconform.parity.checks.presence import left_behind
from memconform.parity.checks.search.check import SearchCheck
from memconform.parity.checks.visibility import unexplained_levels
from memconform.parity.comparison import Comparison, Options, pair_sides
from memconform.parity.guesses import MOST_MATCHES
from memconform.parity.judge import differences
from memconform.parity.keys import TABLES, surveyed_mapping
from memconform.parity.learning import learn_mapping
from memconform.parity.mapping import BEFORE, Mapping, Pins, SideSettings
from memconform.parity.message_fields import keep_message_texts, split_messages
from memconform.parity.nesting import load_sides
from memconform.parity.privacy import Privacy, owners_that_are_texts, owners_that_quote_texts
from memconform.parity.private_names import names_kept_from_errors, renamed_pins, with_real_names
from memconform.parity.questions import Question
from memconform.parity.result import Coverage, Parity
from memconform.parity.rollout.moves import OwnerMoves
from memconform.parity.rollout.wave import Wave
from memconform.parity.rollout.wave_rows import keep_wave
from memconform.parity.rollout.where import keep_where, with_filters_aside
from memconform.parity.sampling import Sampling
from memconform.parity.side import Side
from memconform.parity.snapshots.settings import hidden_owners, sure_settings
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.values import id_of
from memconform.parity.vector_fields import take_vector_fields
from memconform.parity.waivers import Waiver, apply_waivers
from memconform.parity.workspace import open_workspace
from memconform.rows import RowReader
from memconform.rows.dumps import dump_source
from memconform.stores.source import Source


def parity_after(rows: RowReader, migrated: RowReader, waivers: Sequence[Waiver] = ()) -> Parity:
    """Against rows that have already been migrated."""
    pins = Pins(before=SideSettings.of(rows.mapping), after=SideSettings.of(migrated.mapping))
    return parity_between(dump_source(rows), dump_source(migrated), waivers, pins=pins)


def parity_between(
    before: Source,
    after: Source,
    waivers: Sequence[Waiver] = (),
    *,
    pins: Pins | None = None,
    sampling: Sampling | None = None,
    expect_rows: int | None = None,
    show_values: bool = False,
    progress: Progress = no_progress,
    jobs: int | None = None,
) -> Parity:
    """`jobs` is the number of cores to use; by default, all."""
    options = Options(sampling or Sampling(), expect_rows, show_values, progress)
    return compare_sources(before, after, pins or Pins(), waivers, options, jobs).parity


class ComparisonResult(NamedTuple):
    """A verdict, and what another reading of some rows needs."""

    parity: Parity
    mapping: Mapping | None = None
    sampled_ids: frozenset[str] = frozenset()  # the ids of rows that show every field and shape of owner
    has_independent_rows: bool = False  # both sides have rows, and no link or order ties one to another
    lacking_text: frozenset[str] = frozenset()  # the sides whose rows all lack the mapping's text field


@collecting_seldom()
def compare_sources(
    before: Source,
    after: Source,
    known: Pins | Mapping,
    waivers: Sequence[Waiver],
    options: Options,
    jobs: int | None = None,
) -> ComparisonResult:
    """What is not `known` of the mapping is learned."""
    _require_distinct_stores(before, after)
    if isinstance(after, StoreSnapshot):
        raise InputError(
            f"{after.file} is a snapshot, which holds no text; give it as the old store, and not as --after"
        )
    keep_message_texts(before, after)
    with open_workspace(jobs) as workspace:
        old, new = (
            Side(workspace, before, "before", options.progress),
            Side(workspace, after, "after", options.progress),
        )
        if asked := load_sides(old, new, known):
            route = f"the migrated rows in {after.name}"
            return ComparisonResult(Parity(route, 0, asked=asked, coverage=Coverage(before.name)))
        _require_distinct_stores(before, after)  # some stores tell who they are only once they are read
        take_vector_fields(old, new)
        split_messages(old, new, known)
        with names_kept_from_errors(old, new):
            mapping = _mapping_of_part(old, new, known)
        require_rows(before.name, len(old), options.expect_rows)
        comparison = pair_sides(
            (before, after), (old, new), mapping, _with_required_searches(options, old, mapping)
        )
        parity = _run_checks(comparison, waivers)
        old.require_unchanged()
        new.require_unchanged()
        sampled_ids = frozenset(
            filter(None, (id_of(row.get(mapping.before.own_id or "")) for row in old.sample))
        )
        are_tied = comparison.order.is_compared or any(pair.link for pair in mapping.fields)
        has_independent_rows = len(new) > 0 and not are_tied
        lacking_text = frozenset(
            side.word
            for side, named in zip((old, new), mapping.sides, strict=True)
            if len(side) and named.text not in side.names
        )
        return ComparisonResult(parity, mapping, sampled_ids, has_independent_rows, lacking_text)


def _with_required_searches(options: Options, old: Side, mapping: Mapping) -> Options:
    if not (options.sought and (name := mapping.before.own_id)):
        return options
    rows = old.rows_holding(options.sought, MOST_MATCHES, len(old), only=name)
    first = tuple(number for number, row in rows if id_of(row.fields.get(name)) in options.sought)
    if options.listed and not first:
        raise InputError(f"{old.source.name} has none of the rows that {options.listed.path} lists to copy")
    return dataclasses.replace(options, sampling=dataclasses.replace(options.sampling, first=first))


def _mapping_of_part(old: Side, new: Side, known: Pins | Mapping) -> Mapping:
    """It leaves the sides with only the rows that the user selected."""
    pins = known.pins if isinstance(known, Mapping) else known
    moves = known.moves if isinstance(known, Mapping) else known.moves()
    if isinstance(old.source, StoreSnapshot) and (pins.only or pins.before.where):
        raise InputError(f"{old.source.file} is a snapshot, and --only and --where need the store itself")
    keep_where(old, pins.before)
    keep_where(new, pins.after)

    def learn(aside: Pins | None = None) -> Mapping:
        if isinstance(known, Mapping):
            return _mapping(old, new, known, moves)
        return _mapping(old, new, with_filters_aside(aside.over(known) if aside else known, old, new), moves)

    if not pins.only or (isinstance(known, Mapping) and old.source.wanted):
        return learn()
    asked, links = keep_wave(Wave.of(pins.only, moves), old, new, pins, learn)
    mapping = learn(
        Pins(before=SideSettings(ignore=tuple(links)), after=SideSettings(ignore=tuple(links.values())))
    )
    # What is in question must not be saved as if it were answered.
    sides = {"before": pins.before, "after": pins.after} if links else {}
    return dataclasses.replace(
        mapping, questions=(*mapping.questions, *asked), pins=replace(mapping.pins, **sides)
    )


def _mapping(old: Side, new: Side, known: Pins | Mapping, moves: OwnerMoves) -> Mapping:
    if isinstance(known, Mapping):
        return surveyed_mapping((old, new), lambda: known)
    if not isinstance(snapshot := old.source, StoreSnapshot):
        return surveyed_mapping(
            (old, new), lambda: learn_mapping(old, new, with_real_names(known, (old, new)), moves)
        )
    new.survey()
    if snapshot.recognise_ids(new):
        old.load()
    old.survey()
    pins = with_real_names(replace(known, before=known.before.over(sure_settings(snapshot, old))), (old, new))
    if owner_ids := hidden_owners(snapshot, old, new, pins):
        snapshot.owner_ids = owner_ids
        old.load()
        old.survey()
    return learn_mapping(old, new, pins, moves, snapshot.hasher)


def _require_distinct_stores(before: Source, after: Source) -> None:
    if before.identities & after.identities:
        raise InputError(f"before and after are the same store, so nothing was checked: {after.name}")


def _run_checks(comparison: Comparison, waivers: Sequence[Waiver]) -> Parity:
    (before, after), mapping, served = comparison.sources, comparison.mapping, comparison.served[BEFORE]
    privacy = _privacy(comparison)
    checks = [check(comparison) for check in CHECKS]
    listed = comparison.options.listed
    counting = filter(listed.has if listed else None, differences(comparison, checks))
    found = apply_waivers(map(privacy.spellings, counting), waivers, served.total())
    [search] = (check for check in checks if isinstance(check, SearchCheck))
    if not found.standing:
        search.require_cues_asked()
    lines, has_rows = [line for check in checks for line in check.coverage()], len(comparison.after) > 0
    parity = Parity(
        f"the migrated rows in {after.name}",
        len(comparison.before),
        found.standing,
        found.waived,
        found.unused,
        Spool(map(privacy.located, left_behind(comparison))).settled(),
        Spool(map(privacy.located, before.disagreements)).settled(),
        warnings=tuple(warning for check in checks for warning in check.warnings()),
        objections=(*found.objections, *(objection for check in checks for objection in check.objections())),
        asked=(*mapping.questions, *(question for check in checks for question in check.questions())),
        coverage=Coverage(
            before.name,
            len(comparison.after),
            tuple(mapping.table()) if has_rows else (),
            mapping.pinned(has_open_levels=bool(unexplained_levels(comparison)))
            if has_rows
            else mapping.pins,
            tuple(line for line in lines if isinstance(line, str)),
            tuple(line for line in lines if isinstance(line, tuple)),
            {name: rows for check in checks for name, rows in check.field_rows().items()},
            privacy.owners(served),
            search.overlap,
            search.answers,
            search.recall and search.recall.with_scopes(privacy.scope),
            searches=comparison.searched_rows,
            is_sampled=comparison.is_sampled,
            part=f"only {', '.join(mapping.pins.only)}" if mapping.pins.only else None,
        ),
    )
    return _with_private_names(parity, privacy.phrase)


def _privacy(comparison: Comparison) -> Privacy:
    mapping, sides = comparison.mapping, (comparison.before, comparison.after)
    as_texts = {id: mapping.hasher(id) for id in comparison.scopes.ids}
    keyed = list(zip(sides, TABLES, (side.text for side in mapping.sides), strict=True))
    owners = [
        *owners_that_are_texts(comparison.workspace, as_texts, TABLES),
        *owners_that_quote_texts(comparison.scopes, keyed),
    ]
    return Privacy(owners, sides, show_values=comparison.options.show_values)


def _with_private_names(parity: Parity, shown: Callable[[str], str]) -> Parity:
    """Wherever it may name a field, apart from the differences."""
    coverage = dataclasses.replace(
        parity.coverage,
        mapping=tuple((what, shown(old), shown(new)) for what, old, new in parity.coverage.mapping),
        pins=renamed_pins(parity.coverage.pins, shown),
        compared=tuple(map(shown, parity.coverage.compared)),
        not_compared=tuple((shown(what), shown(why)) for what, why in parity.coverage.not_compared),
        fields={shown(name): rows for name, rows in parity.coverage.fields.items()},
    )
    asked = tuple(Question(shown(text), tuple(map(shown, flags))) for text, flags in parity.asked)
    objections = tuple(map(shown, parity.objections))
    return dataclasses.replace(parity, coverage=coverage, asked=asked, objections=objections)
