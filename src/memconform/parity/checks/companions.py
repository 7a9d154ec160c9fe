"""What a store holds beside the rows that were read: it is counted, listed, set aside, or a question."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from memconform.parity.checks.check import Check, Lines
from memconform.parity.questions import Question, to_ignore
from memconform.stores.source import Companion, Source


class _Held(NamedTuple):
    side: str  # the first that has it
    companion: Companion
    counts: tuple[int, int] | None  # before and after, if both have a place for it
    is_ignored: bool


class CompanionsCheck(Check):
    def objections(self) -> Iterator[str]:
        for held in self._held:
            if held.counts and not held.is_ignored and self._is_short(held.companion, *held.counts):
                yield (
                    f"{held.companion.what} went from {held.counts[0]:,} to {held.counts[1]:,}; "
                    f"copy them too, or set them aside with --ignore {held.companion.name}"
                )

    def questions(self) -> Iterator[Question]:
        for side, companion, counts, is_ignored in self._held:
            is_failure = counts and self._is_short(companion, *counts)
            if companion.role == "unknown" and not is_ignored and not is_failure:
                yield Question(
                    f"The store {side} also holds {companion.what}. They were not compared, so a fault in "
                    "them would go unseen. Can they be set aside?",
                    to_ignore(side, companion.name),
                )

    def coverage(self) -> Lines:
        for side, companion, counts, is_ignored in self._held:
            if is_ignored:
                yield companion.what, "you set them aside"
            elif counts and counts[0]:
                yield f"the number of {companion.what}, but not their content"
            elif companion.role != "spare":
                yield companion.what, f"the store {side} holds them beside its rows"

    @cached_property
    def _held(self) -> list[_Held]:
        olds, news = map(_by_name, self.comparison.sources)
        found = []
        for name in olds | news:
            old, new = _at(olds, name), _at(news, name)
            counts = None
            if old and new and old.count is not None and new.count is not None and new.role != "spare":
                counts = old.count, new.count
            for side, companion in ("before", olds.get(name)), ("after", news.get(name)):
                if companion and (companion.count != 0 or companion.role == "unknown"):
                    found.append(_Held(side, companion, counts, self.comparison.ignores(name)))
                    break
        return found

    def _is_short(self, companion: Companion, old: int, new: int) -> bool:
        """A row that is gone takes its own with it, and is a difference by itself."""
        gone = max(len(self.comparison.before) - len(self.comparison.after), 0) if companion.is_per_row else 0
        return new < old - gone or new == 0 < old


def _by_name(source: Source) -> dict[str, Companion]:
    """Each page of an export has its own."""
    found: dict[str, Companion] = {}
    for each in source.companions:
        earlier = found[each.name].count if each.name in found else None
        found[each.name] = replace(each, count=earlier + (each.count or 0)) if earlier else each
    return found


def _at(companions: dict[str, Companion], name: str) -> Companion | None:
    """A store with a place for `a` has one for `a.b`."""
    place = companions.get(name.partition(".")[0])
    return companions.get(name) or (place if place and place.role == "own" else None)
