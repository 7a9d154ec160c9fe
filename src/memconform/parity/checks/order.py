"""Whether the messages of each conversation are served in the order that they had."""

from collections.abc import Iterator

from msgspec.structs import replace

from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.conversations.ordering import CAST, DESCENDING, FILE, NONE, Ordering
from memconform.parity.differences import Difference
from memconform.parity.learning.ordering import is_set_aside, likeliest_conversation
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.questions import Question, flag, old_or_new

_WORDS = ("before", "after")
_NO_CONVERSATIONS = ("--conversation", NONE)


class OrderCheck(Check):
    def of_store(self) -> Iterator[Difference]:
        comparison, plan = self.comparison, self.comparison.order
        for old, new, cause, conversation in comparison.order_findings.faults if plan.is_sure else ():
            now = None if new is None else comparison.served_at(AFTER, comparison.after[new])
            found = comparison.difference("reordered", comparison.before[old], now, None, cause)
            yield replace(found, conversation=conversation)

    def questions(self) -> Iterator[Question]:
        plan, findings = self.comparison.order, self.comparison.order_findings
        if plan.doubt:
            yield from self._whether_it_matters()
            return
        if plan.is_sure and (hashed := plan.sides[BEFORE].sealed):
            yield Question(
                f"The snapshot cannot show the order of messages: it has only hashes of `{hashed}`. Take a "
                "new one if the old store still exists. May the order go unchecked?",
                ("--order", NONE),
            )
            return
        if count := findings.may_be_misread:
            cast = [
                name + CAST * (name.removesuffix(DESCENDING) in plan.as_text) for name in plan.sides[AFTER].by
            ]
            yield Question(
                f"Does the application convert {_listed(tuple(plan.as_text))} before it sorts? The new "
                f"store holds it as text, and when it is sorted as text, {counted(count, 'conversation')} "
                "changed order. If it does not, use a number or time column, or write all times in one "
                "format.",
                (flag("after", "order"), ",".join(cast)),
            )
        for at, ordering in enumerate(plan.sides):
            word, option = _WORDS[at], flag(_WORDS[at], "order")
            if count := findings.unshown[at]:
                lack = (
                    f"share their {_listed(ordering.by)}"
                    if ordering.by
                    else "have no position, serial id or time"
                )
                yield Question(
                    f"In which order does the {old_or_new(word)} store return the messages? In "
                    f"{counted(count, 'conversation')} some {lack}, and the store lists them in no fixed "
                    f"order. Name the field with {option}, or give {option} {NONE} if the order may be lost."
                )
            if count := findings.only_as_listed[at]:
                yield Question(
                    f"Does the {old_or_new(word)} store return the messages in the order of its rows? If "
                    f"they are sorted by `{ordering.time}`, {counted(count, 'conversation')} changed order. "
                    f"Then give {option} {ordering.time}.",
                    (option, FILE),
                )

    def coverage(self) -> Lines:
        plan, pins = self.comparison.order, self.comparison.mapping.pins
        old, new = plan.sides
        if is_set_aside(pins.before, pins.after):
            yield "the order of messages", "you ignored it"
        elif plan.is_sure and old.sealed:
            yield "the order of messages", f"the snapshot has only hashes of {old.sealed}"
        elif plan.is_sure:
            count, names = (
                self.comparison.order_findings.conversations,
                plan.sides[plan.grouped_by].conversation,
            )
            named = f", named by {', '.join(names)}" if names else ""
            ways = _way(old) if _way(old) == _way(new) else f"{_way(old)} before, and {_way(new)} after"
            yield f"the order of {counted(count, 'conversation')}{named}: {ways}"
        elif old.evidence != "none":
            yield "the order of rows", "they do not look like messages; if they are, give --conversation"

    def _whether_it_matters(self) -> Iterator[Question]:
        comparison, findings = self.comparison, self.comparison.order_findings
        (old, _), doubt = comparison.order.sides, comparison.order.doubt
        turned = [fault for fault in findings.faults if fault.cause.code == "reversed"]
        is_reversed = 2 * len(turned) > findings.conversations and any(
            (f.conversation.messages or 0) > 2 for f in turned
        )
        is_lost = findings.faults or findings.unshown[AFTER]
        if not (is_reversed if doubt == "session" else is_lost):
            return
        names = list(old.conversation)
        if doubt == "speaker" and not names:
            names = likeliest_conversation(
                comparison.before, comparison.mapping.before, comparison.mapping.hasher
            )
        answer = ("--conversation", ",".join(names) or FILE)
        how = (
            "are now in reverse order"
            if is_reversed
            else "are now in another order"
            if findings.faults
            else "no longer show their order"
        )
        if doubt == "speaker":
            yield Question(
                f"Are these rows the messages of conversations? They name who speaks, and {how}. "
                f"If they are not, give {' '.join(_NO_CONVERSATIONS)}.",
                answer,
            )
        else:
            was = f"`{old.serial}` gave their order, and now has other values. " if doubt == "serial" else ""
            yield Question(
                f"May the order of the rows be lost? {was}They {how}. "
                f"If the application reads them in order, give {' '.join(answer)}.",
                _NO_CONVERSATIONS,
            )


def _listed(names: tuple[str, ...]) -> str:
    return " and ".join(f"`{name}`" for name in names)


def _way(ordering: Ordering) -> str:
    return f"by {', '.join(ordering.by)}" if ordering.by else "as listed"
