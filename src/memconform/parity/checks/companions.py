"""What a store holds beside the rows that were read: it is counted, listed, set aside, or a question."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from memconform.parity.checks.check import Check, Lines
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.questions import Question, old_or_new, to_ignore
from memconform.parity.rollout.empty_documents import selected_empty_documents
from memconform.stores.documents import EMPTY_DOCUMENTS
from memconform.stores.places import some_of
from memconform.stores.source import Companion, merged


class _CompanionPair(NamedTuple):
    side: str  # the first that has it
    companion: Companion
    counts: tuple[int, int] | None  # before and after, if both have a place for it
    is_ignored: bool
    is_on_both: bool
    is_same: bool | None  # in content, if both show it


class CompanionsCheck(Check):
    def objections(self) -> Iterator[str]:
        for held in self._held:
            if held.counts and not held.is_ignored and self._is_short(held.companion, *held.counts):
                yield (
                    f"{held.companion.what} went from {held.counts[0]:,} to {held.counts[1]:,}; copy them "
                    f"too, or give --ignore {held.companion.name}"
                )

    def questions(self) -> Iterator[Question]:
        for held in self._held:
            is_failure = held.counts and self._is_short(held.companion, *held.counts)
            if not held.is_ignored and not is_failure and (doubt := self._doubt(held)):
                yield Question(doubt, to_ignore(held.side, held.companion.name))

    def _doubt(self, held: _CompanionPair) -> str | None:
        what = held.companion.what
        if held.companion.role == "unknown":
            return (
                f"The {old_or_new(held.side)} store also holds {what}. They were not compared, so a fault "
                "in them would go unseen. Can they be ignored?"
            )
        if held.is_same is False:
            return f"Both stores hold {what}, but with other content. Is that meant?"
        is_lost = (
            held.side == "before" and not held.is_on_both and not self.comparison.sources[AFTER].is_trial
        )
        if is_lost and held.companion.is_data:
            return f"Only the old store holds {what}. Can the application do without? If not, copy that too."
        return None

    def coverage(self) -> Lines:
        for side, companion, counts, is_ignored, _, is_same in self._held:
            if is_ignored:
                yield companion.what, "you ignored them"
            elif is_same is not None:
                yield companion.what
            elif counts and counts[0]:
                yield f"the number of {companion.what}, but not their content"
            elif companion.role != "spare":
                yield companion.what, f"the {old_or_new(side)} store holds them beside its rows"
        yield from self._other_tables()

    def _other_tables(self) -> Iterator[tuple[str, str]]:
        sources = self.comparison.sources
        others = [[each for each in source.companions if each.is_aside] for source in sources]
        chosen = [getattr(source, "collection", None) for source in reversed(sources)]
        # Where both sides are in one database, each has the other beside it.
        is_one = all(
            name in [each.what for each in aside] for name, aside in zip(chosen, others, strict=True)
        )
        for side, aside, name in zip(("before", "after"), others, chosen, strict=True):
            if names := [each.what for each in aside if not (is_one and each.what == name)]:
                noun = aside[0].name.partition(":")[0]
                yield (
                    f"the other {noun}s of the {old_or_new(side)} store ({some_of(names)})",
                    "you chose another one",
                )

    @cached_property
    def _held(self) -> list[_CompanionPair]:
        olds, news = map(self._by_name, (BEFORE, AFTER))
        found = []
        for name in olds | news:
            old, new = _at(olds, name), _at(news, name)
            counts = None
            if old and new and old.count is not None and new.count is not None and new.role != "spare":
                counts = old.count, new.count
            hasher, is_same = self.comparison.mapping.hasher, None
            if self.comparison.is_part and name != EMPTY_DOCUMENTS:  # they are those of all rows
                counts = None
            elif old and new and old.digest and new.digest:
                is_same = hasher(old.digest) == hasher(new.digest)
            for side, companion in ("before", olds.get(name)), ("after", news.get(name)):
                if companion and (companion.count != 0 or companion.role == "unknown"):
                    is_ignored = self.comparison.ignores(name)
                    found.append(
                        _CompanionPair(side, companion, counts, is_ignored, bool(old and new), is_same)
                    )
                    break
        return found

    def _by_name(self, at: int) -> dict[str, Companion]:
        side = (self.comparison.before, self.comparison.after)[at]
        found = merged(each for each in side.source.companions if not each.is_aside)
        if side.is_part and (whole := found.get(EMPTY_DOCUMENTS)):
            found[EMPTY_DOCUMENTS] = selected_empty_documents(whole, self.comparison.mapping, side, at)
        return found

    def _is_short(self, companion: Companion, old: int, new: int) -> bool:
        """A row that is gone takes its own with it, and is a difference by itself."""
        gone = max(len(self.comparison.before) - len(self.comparison.after), 0) if companion.is_per_row else 0
        return new < old - gone or new == 0 < old


def _at(companions: dict[str, Companion], name: str) -> Companion | None:
    """A store with a place for `a` has one for `a.b`."""
    place = companions.get(name.partition(".")[0])
    return companions.get(name) or (place if place and place.role == "own" else None)
