"""Accounting for every field: it is compared, is its store's own, is set aside, or is a question."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from memconform.parity.guesses import hiding_values, leaf, mark_named, suggests_time
from memconform.parity.learning.links import Structure
from memconform.parity.learning.rename_questions import RenameQuestions
from memconform.parity.learning.sampled import SampledSide, is_one_library, listed
from memconform.parity.mapping import FieldPair, SideMapping
from memconform.parity.questions import Question, old_or_new, to_ignore
from memconform.parity.values import id_of, instant_of
from memconform.stores.symfonic.format import OWN_FIELDS

_UUID = re.compile(r"[0-9a-f-]{32,36}", re.IGNORECASE)
_MOST_QUESTIONS = 10  # about new fields, one by one


@dataclass
class FieldAccount:
    sides: tuple[SampledSide, SampledSide]
    mappings: tuple[SideMapping, SideMapping]
    became: dict[str, str]
    pinned: Collection[str]
    field_pair: Callable[[str | None, str | None], FieldPair]
    agreement: Callable[[str, str], float]
    is_retyped: Callable[[str, str], bool]
    structure: Structure
    _left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the reason

    def settle(
        self, olds: Iterable[str], news: Collection[str], by_values: Collection[str]
    ) -> tuple[tuple[FieldPair, ...], tuple[tuple[str, str], ...]]:
        """`news` are the fields after that no field before became."""
        # Where the values differ, the rows say so.
        renamed = {
            old: new for old, new in self.became.items() if old in by_values and self.agreement(old, new) == 1
        }
        fields, doubts = [], RenameQuestions(self.sides, self.mappings, renamed)
        for old in olds:
            if reason := self._reason_to_leave_out(old):
                self._left_out[reason].append(old)
            elif not self._is_in_question(old):
                pair = replace(self.field_pair(old, self.became.get(old)), link=self.structure.links.get(old))
                fields.append(replace(pair, is_pinnable=not self._asks_about(pair, doubts)))
        fields += self._of_new_fields(news)
        self._ask_about_ids()
        for side in self.sides:
            if aside := [name for name in side.rows.names if name not in side.names]:
                self._left_out[f"you ignored it in the {old_or_new(side.word)} store"] = aside
        return tuple(fields), tuple((listed(names), why) for why, names in self._left_out.items())

    def _reason_to_leave_out(self, old: str) -> str | None:
        before, after, new = self.sides[0].layout, self.sides[1].layout, self.became.get(old)
        if reason := self.structure.explained[0].get(old):
            return reason
        if new is None and before.is_bookkeeping(old):
            return "the store's own bookkeeping"
        if (
            new is None
            and old == "importance"
            and before.scope
            and "salience" in self.sides[1].rows.filled
            and after.holds_only
        ):
            return "it becomes `salience`, by a formula that the contract leaves open"
        if new is None and before.scope and old in OWN_FIELDS and self._has_no_place(old):
            return "the contract's record cannot hold it"
        is_stamp = (
            old in before.stamps if new is None else new in after.stamps and not self.agreement(old, new)
        )
        if not is_stamp or is_one_library(*self.sides):
            return None
        if old == before.edited:
            return None if self._shows_edits(old, new) else "each store sets it when it writes"
        if old in before.stamps[1:] or new in after.stamps[1:] or before.stamps == (old,):
            return "each store sets it when it writes"
        has_twin = old in before.stamps and any(
            name != old and leaf(name) == leaf(old) for name in self.became
        )
        return "the store sets it, and the rows carry such a time of their own" if has_twin else None

    def _shows_edits(self, old: str, new: str | None) -> bool:
        """The time of the last write is worth keeping only where it is not that of the first."""
        before, first = self.sides[0], self.sides[0].layout.created or ""
        times = ((instant_of(row.get(old)), instant_of(row.get(first))) for row in before.sample)
        return any(last and last != made for last, made in times)

    def _has_no_place(self, old: str) -> bool:
        """A record that has metadata can hold any."""
        before, after = self.sides
        has_metadata = old.startswith("metadata.") and any(new.startswith("metadata.") for new in after.names)
        return after.layout.holds_only is not None and old != before.layout.expiry and not has_metadata

    def _is_in_question(self, old: str) -> bool:
        """Whether it is gone, and yet may rightly be."""
        (before, after), new = self.sides, self.became.get(old)
        if new is None and self._has_no_place(old):
            if old in before.rows.filled:
                before.ask(f"A record has no place for `{old}`. May it be lost?", *to_ignore("before", old))
            return True
        is_edit = old == before.layout.edited and not is_one_library(before, after)
        if is_edit and (new is None or (new in after.layout.stamps and not self.agreement(old, new))):
            question = (
                f"`{old}` says when rows were edited, and no field of the new store has those times. May "
                "they be lost?"
            )
            before.ask(question, *to_ignore("before", old))
            return True
        if new in after.layout.stamps and is_one_library(before, after) and self._is_set_anew(old, new):
            question = (
                f"The store replaced `{old}` in every row, as it does on each write. May the old times be "
                "lost?"
            )
            before.ask(question, *to_ignore("before", old))
            return True
        is_minted = new is None or (
            old not in self.pinned
            and _is_like_ids(after, new)
            and not self.agreement(old, new)
            and not self.is_retyped(old, new)
        )
        if is_minted and not self.mappings[0].own_id and _is_like_ids(before, old) and self._is_first_id(old):
            self._ask_if_minted(old, new)
            return True
        return False

    def _is_set_anew(self, old: str, new: str) -> bool:
        was, now = (
            [instant_of(v) for v in side.values.get(name, ())]
            for side, name in zip(self.sides, (old, new), strict=True)
        )
        return bool(was and now and all(was) and all(now)) and max(filter(None, was)) < min(filter(None, now))

    def _is_first_id(self, old: str) -> bool:
        """A row has one id. So one such field may be lost, and not two."""
        return "id_field" not in self.sides[0].unsettled

    def _ask_if_minted(self, old: str, new: str | None) -> None:
        self.sides[0].ask(
            f"Is `{old}` only the id of a row? The new store does not have its values, so nothing can refer "
            "to them.",
            *to_ignore("before", old),
            *to_ignore("after", *filter(None, [new])),
            about="id_field",
        )

    def _ask_about_ids(self) -> None:
        """A declared id may be minted again. One that is known only by its name may be data."""
        olds, news = (
            name
            if name not in (None, "id", side.layout.id, side.settings.id_field, mapping.shared_id, *explained)
            else None
            for side, mapping, explained in zip(
                self.sides, self.mappings, self.structure.explained, strict=True
            )
            for name in [mapping.own_id]
        )
        news = None if news in self.became.values() else news
        if self._are_names_lost():
            own = self.mappings[0].own_id or ""
            self.sides[0].ask(
                f"Does the application look rows up by `{own}`? It chose those values, and the new store "
                "does not have them.",
                *to_ignore("before", own),
            )
        elif olds:
            self._ask_if_minted(olds, news)
        elif news:
            self._ask_about_new([news])

    def _are_names_lost(self) -> bool:
        """A key that several owners have, such as `allergy`, is no mere id. And LangGraph makes up none."""
        (before, _), (old, new) = self.sides, self.mappings
        if not before.layout.namespace or new.shared_id or old.own_id not in before.names:
            return False
        keys = [
            key for key in map(id_of, before.values.get(old.own_id or "", ())) if key and not key.isdigit()
        ]
        are_chosen = is_one_library(*self.sides) and not all(map(_UUID.fullmatch, keys))
        return are_chosen or len(set(keys)) < len(keys)

    def _asks_about(self, pair: FieldPair, doubts: RenameQuestions) -> bool:
        before, old, new = self.sides[0], pair.before or "", pair.after
        if new is None or old in self.pinned or old not in before.rows.filled:
            return False
        if question := doubts.question(old, new) or self._about_unix_time(pair):
            before.ask(question.question, *question.flags)
        return question is not None

    def _about_unix_time(self, pair: FieldPair) -> Question | None:
        """Only its size makes a number a Unix time, and a phone number has that size too."""
        names = pair.before or "", pair.after or ""
        if not pair.comparer.units[0] or any(map(suggests_time, names)):
            return None
        return Question(
            f"Is `{names[0]}` a time? It had numbers, and now has them as dates. "
            f"If it is no time, its values are damaged. If it is one, give --field {'='.join(names)}."
        )

    def _of_new_fields(self, news: Collection[str]) -> list[FieldPair]:
        (before, after), fields, unknown = self.sides, [], []
        own = {*after.layout.stamps, *after.layout.fills_in, *(after.layout.holds_only or ())}
        namesakes = defaultdict(list)
        for old in before.names:
            namesakes[leaf(old)].append(old)
        has_an_end = any(mark_named(name) == "ends" for name in before.names)
        for new in news:
            if reason := self.structure.explained[1].get(new):
                self._left_out[reason].append(new)
            elif new == after.layout.expiry:
                fields.append(self.field_pair(None, new))  # a row that now expires will be lost
            elif self._holds_only_default(new):
                fields.append(self.field_pair(None, new))
            elif new in own or after.layout.is_bookkeeping(new):
                self._left_out["only the new store has it"] += [new] * (
                    new in after.rows.filled and new not in before.names
                )
            elif copied := next((old for old in namesakes[leaf(new)] if self.agreement(old, new) == 1), None):
                fields.append(replace(self.field_pair(copied, new), is_pinnable=False))  # it is kept twice
            elif new in after.rows.filled:
                unknown.append(new)
                # Beside an old expiry, which is compared, it may be a second spelling of that.
                if (mark := mark_named(new)) and not (mark == "ends" and has_an_end):
                    fields.append(replace(self.field_pair(None, new), hides=hiding_values(mark)))
        self._ask_about_new(unknown)
        self._left_out = defaultdict(list, {why: names for why, names in self._left_out.items() if names})
        return fields

    def _holds_only_default(self, new: str) -> bool:
        """A text in another place than `content` is a tool's, and the old rows do not show that it is."""
        after = self.sides[1]
        if (default := dict(after.layout.defaults).get(new)) is True and leaf(new) != "content":
            return False
        return default is not None and all(value == default for value in after.values.get(new, ()))

    def _ask_about_new(self, names: list[str]) -> None:
        after, risk = self.sides[1], "It is not if the application uses it to hide, share or rank rows."
        if len(names) > _MOST_QUESTIONS:
            parents = {name.rpartition(".")[0] for name in self.became.values()}
            whole = (
                name if name.rpartition(".")[0] in {"", *parents} else name.rpartition(".")[0]
                for name in names
            )
            question = f"Only the new store has {listed(names)}. Is each harmless? {risk}"
            after.ask(question, *to_ignore("after", *dict.fromkeys(whole)))
            return
        for name in names:
            if kind := self._kind_in(name):
                levels = [
                    f"{name}={kind}" if level.endswith(f"={kind}") else level
                    for level in self.mappings[1].owners.levels
                ]
                question = (
                    f"Does the application find the {kind} in `{name}`? It has their ids, "
                    "but not in the same rows."
                )
                after.ask(question, "--after-levels", ",".join(levels), about="levels")
            else:
                after.ask(
                    f"Only the new store has `{name}`. Is it harmless? {risk}", *to_ignore("after", name)
                )

    def _kind_in(self, rival: str) -> str | None:
        """The level of which this field seems a damaged copy, beside the intact one that was matched."""
        after = self.sides[1]
        for name, kind in (
            () if after.settings.levels or after.layout.levels else self.mappings[1].owners.fields.items()
        ):
            ids, others = (
                {str(id_of(value)).casefold() for value in after.values.get(each, ())}
                for each in (name, rival)
            )
            if (
                2 * len(others & ids) > len(others)
                and not any(map(str.isdigit, others))
                and after.rows.ever_differ(name, rival)
            ):
                return kind
        return None


def _is_like_ids(side: SampledSide, name: str) -> bool:
    is_in_all = side.has_words_in(name) and side.rows.names[name] == len(side.rows)
    return is_in_all and len(set(side.values.get(name, ()))) >= len(side.rows.sample)
