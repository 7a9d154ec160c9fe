"""Asking where learned levels could hide a fault."""

from collections.abc import Iterator

from memconform.parity.guesses import (
    HOLDERS,
    KINDS,
    are_other_kinds,
    is_kept_copy,
    kind_named,
    leaf,
    may_hide,
    names_an_editor,
    normalize_name,
)
from memconform.parity.learning.sampled import SampledSide, is_one_library
from memconform.parity.levels import NamespacePart, Owners, part_name
from memconform.parity.questions import old_or_new, to_ignore
from memconform.parity.values import id_of


def ask_about_owners(
    old: SampledSide, new: SampledSide, owners: tuple[Owners, Owners], *, has_queries: bool
) -> None:
    if is_one_library(old, new):
        return
    for side, its_owners, other in (old, owners[0], new), (new, owners[1], old):
        if side.settings.levels or side.layout.scope:
            continue
        doubts = [*_of_names(side, its_owners, other), *_of_words(side, its_owners)]
        if side is old and not other.settings.levels:
            doubts += _of_unnamed_levels(side, its_owners, owners[1])
        if side is new and not has_queries:
            doubts += _of_order(its_owners, owners[0])
        for doubt in doubts:
            side.ask(doubt, side.flag("levels"), ",".join(its_owners.levels), about="levels")
    if not new.settings.levels:
        _ask_about_empty_places(old, new, owners[1])


def _ask_about_empty_places(old: SampledSide, new: SampledSide, owners: Owners) -> None:
    """The application may read a field that was left empty, while the owner is only in a copy."""
    were_empty = {leaf(name) for name in old.rows.names if old.is_empty(name)}
    empty = [name for name in new.names if new.is_empty(name) and leaf(name) not in were_empty]
    for name, kind in owners.fields.items():
        is_new = kind in HOLDERS and new.layout.levels is None and leaf(name) not in map(leaf, old.rows.names)
        if name in empty and is_new:
            question = (
                f"Only the new store has `{name}`, and it is empty. Is it unused? A search that filters on "
                "it finds nothing."
            )
            new.ask(question, *to_ignore("after", name), about="levels")
        for rival in filter(kind_named, empty):
            is_likelier = not kind_named(name) or rival.count(".") < name.count(".")
            if is_likelier and not are_other_kinds(kind, kind_named(rival)):
                levels = (f"{rival}={kind}" if each == f"{name}={kind}" else each for each in owners.levels)
                new.ask(
                    f"Does the application find the {kind} in `{rival}`? It is empty, and their ids are only "
                    f"in `{name}`. If it does not, give --after-ignore {rival}.",
                    *("--after-levels", ",".join(levels)),
                    about="levels",
                )


def _of_names(side: SampledSide, owners: Owners, other: SampledSide) -> Iterator[str]:
    """By its values a field or a part holds one kind of owner, and by its name or label another."""
    for name, kind in owners.fields.items():
        if are_other_kinds(kind, kind_named(name)):
            yield (
                f"Does `{name}` in the {old_or_new(side.word)} store hold the {kind}? If not, a search by "
                f"{kind} finds nothing."
            )
        elif side.word == "after" and name not in other.names and _is_no_place_for_owners(side, name):
            yield f"Does the application find the {kind} in `{name}`? If not, nobody has these rows."
        elif (
            side.word == "after"
            and not (kind_named(name) or leaf(name) in map(leaf, other.names))
            and len(set(map(id_of, side.values.get(name, ())))) == 1
        ):
            yield f"Does the application find the {kind} in `{name}`? One {kind} is too few to tell."
    for label, part in zip(owners.parts, owners.parts[1:], strict=False):
        said = [normalize_name(word).removesuffix("s").removesuffix("id") for word in label.words]
        if len(said) == len(part.kinds) == 1 and are_other_kinds(said[0], part.kinds[0]):
            yield (
                f"Is the part after {label} in the {old_or_new(side.word)} namespace the {part.kinds[0]}? "
                "If not, two levels were swapped."
            )


def _is_no_place_for_owners(side: SampledSide, name: str) -> bool:
    return is_kept_copy(f"{side.parent_of(name)} {name.rpartition('.')[2]}") or names_an_editor(name)


def _of_words(side: SampledSide, owners: Owners) -> Iterator[str]:
    """A word that never varies is taken for a label, but it might be somebody's id."""
    last_level = max((at for at, part in enumerate(owners.parts) if part.kinds), default=-1)
    has_ownerless = not all(owners.scope_of(fields) for fields in side.sample)
    for at, part in enumerate(owners.parts):
        word, name = NamespacePart(words=part.words), part_name(side.layout.namespace or "", at)
        if part.words and part.kinds and at == min(n for n, each in enumerate(owners.parts) if each.kinds):
            yield (
                f"Does {word} in the {old_or_new(side.word)} `{name}` mean that a row has no "
                f"{part.kinds[0]}? If a {part.kinds[0]} has that id, they now get all rows that have no "
                "owner."
            )
        elif side.word == "after" and any(map(may_hide, part.words)):
            yield f"Does the application look under {word} in `{name}`? If not, it finds nothing."
        elif side.word == "after" and at > last_level >= 0 and not set(part.words) <= set(side.layout.labels):
            yield f"Is {word} in the new `{name}` only a label? If it is an id, every row got that owner."
        elif part.words and part.kinds and _has_its_label(owners, at):
            yield (
                f"Does {word} in the {old_or_new(side.word)} `{name}` mean that a row has no "
                f"{part.kinds[0]}? If not, some owners changed."
            )
        elif side.word == "before" and not part.kinds and not set(part.words) <= set(side.layout.labels):
            may_be_an_id = at > last_level or has_ownerless or set(owners.kinds).isdisjoint(HOLDERS)
            if not may_be_an_id or (at < last_level and _has_its_label(owners, at + 1)):
                continue
            yield f"Is {word} in the old `{name}` only a label? If it is an owner's id, the copy dropped it."


def _has_its_label(owners: Owners, at: int) -> bool:
    """Whether the word before this part names its kind, as `agents` does."""
    labels = owners.parts[at - 1].words if at else ()
    return any(normalize_name(label).removesuffix("s") in owners.parts[at].kinds for label in labels)


def _of_order(after: Owners, before: Owners) -> Iterator[str]:
    """A filter can ask for any level alone, and a namespace only from its start."""
    first = next((part.kinds[0] for part in after.parts if part.kinds), None)
    holder = next((kind for kind in after.kinds if kind in HOLDERS), None)
    if not before.layout.namespace and first in before.kinds[1:] and holder and first not in HOLDERS:
        yield (
            f"The namespace has the {first} before the {holder}. Does every search name the {first}? A "
            f"search by the {holder} alone finds nothing."
        )


def _of_unnamed_levels(side: SampledSide, owners: Owners, after: Owners) -> Iterator[str]:
    """Where the store after has a place for each kind, the levels before should fill them from the first."""
    in_order = [kind for part in owners.parts for kind in part.kinds if kind in KINDS]
    if (
        in_order
        and in_order[0] not in HOLDERS
        and (holder := next((k for k in in_order if k in HOLDERS), None))
    ):
        yield (
            f"Did the old namespace have the {in_order[0]} first, and then the {holder}? The migration read "
            "it that way. If not, two levels were swapped."
        )
        return
    places = [level.partition("=")[2] for level in after.layout.levels or ()]
    unnamed = [kind for part in owners.parts for kind in part.kinds]
    unnamed += [kind for name, kind in owners.fields.items() if kind_named(name) not in KINDS]
    in_parts = [kind for kind in owners.kinds if kind in places and kind not in owners.fields.values()]
    if (
        places
        and set(unnamed) & set(places)
        and (places[0] not in owners.kinds or in_parts != sorted(in_parts, key=places.index))
    ):
        yield (
            f"Does the old store have the levels {', '.join(owners.kinds)}? The migration put their ids "
            f"into those fields of {after.layout.name}. If not, a search by {places[0]} finds nothing."
        )
