"""Which conversations are broken. SQL clears those that are in order, and Python sees only the others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, starmap
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from memconform.parity.causes import Cause
from memconform.parity.conversations.order import SORTED_AS_TEXT, Disorder, Message, disorder, tool_ids
from memconform.parity.conversations.ordering import DESCENDING, Ordering
from memconform.parity.conversations.plan import OrderPlan
from memconform.parity.differences import Conversation, DrawnMessage
from memconform.parity.equal_rows import LIKENESS
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.side import Side
from memconform.parity.values import id_of

_MOST_DRAWINGS, _MOST_DRAWN, _NEAR = 24, 40, 6


class OrderFault(NamedTuple):
    old: int  # the first wrong message
    new: int | None
    cause: Cause
    conversation: Conversation


@dataclass
class OrderFindings:
    conversations: int = 0
    faults: list[OrderFault] = field(default_factory=list)
    cut_off: dict[int, OrderFault] = field(default_factory=dict)  # by each row before that is lost so
    # By the side, how many conversations have messages that it leaves in no set order, where that matters.
    unshown: Counter[int] = field(default_factory=Counter)
    # And how many are in order by that side's listing, though not by its times.
    only_as_listed: Counter[int] = field(default_factory=Counter)
    may_be_misread: int = 0  # conversations that are in order, unless the store after sorts as text


class _Turn(NamedTuple):
    thread: int
    old: int
    new: int | None
    likeness: int
    was: int
    now: int
    old_tie: int
    new_tie: int
    new_thread: int | None
    is_changed: bool
    is_merged: bool
    as_text: int | None  # its turn after as text, if that gives its conversation a new order


def order_findings(plan: OrderPlan, before: Side, after: Side) -> OrderFindings:
    findings, workspace = OrderFindings(), before.workspace
    if not plan.is_compared:
        return findings
    _find_suspects(plan, before)
    findings.conversations, findings.unshown[AFTER] = next(
        workspace.rows("SELECT count(*), count(*) FILTER (is_unshown) FROM threads")
    )
    if plan.is_sure:
        before.prefetch("SELECT old AS n FROM suspect_turns")
        after.prefetch("SELECT new AS n FROM suspect_turns")
    judge = _Judge(plan, before, after, findings)
    turns = starmap(_Turn, workspace.rows("FROM suspect_turns ORDER BY thread, was"))
    for _, its in groupby(turns, attrgetter("thread")):
        judge.add(list(its))
    findings.faults.sort(key=attrgetter("old"))
    return findings


def _find_suspects(plan: OrderPlan, before: Side) -> None:
    old, new = plan.sides
    thread = "b.thread" if plan.grouped_by == AFTER else "a.thread"
    is_tied = "new_tie = lag(new_tie) OVER turns" + " AND old_tie <> lag(old_tie) OVER turns" * (
        not old.lists_in_order
    )
    is_split = "new_thread IS DISTINCT FROM first_value(new_thread) OVER turns"
    is_merged = "min(thread) OVER (PARTITION BY new_thread) <> max(thread) OVER (PARTITION BY new_thread)"
    before.workspace.run(f"""
        CREATE TABLE turns AS
        SELECT *, {is_merged if plan.has_new_names else False} AND new NOT NULL AS is_merged FROM (
            SELECT {thread} AS thread, a.n AS old, new, a.turn AS was, b.turn AS now,
                a.tie AS old_tie, b.tie AS new_tie, b.thread AS new_thread,
                coalesce(a.text_turn, a.turn) AS was_as_text, b.text_turn AS as_text
            FROM old_turns a LEFT JOIN pairs ON old = a.n LEFT JOIN new_turns b ON b.n = new
            WHERE {thread} NOT NULL AND a.n NOT IN (SELECT n FROM olds WHERE hidden)
        );
        CREATE TABLE threads AS
        SELECT thread, bool_or(is_wrong) AS is_wrong, bool_or(is_unshown) AS is_unshown FROM (
            SELECT thread, {False if new.lists_in_order else is_tied} AS is_unshown,
                now < lag(now) OVER turns OR is_merged
                    OR {is_split if plan.has_new_names else False} AS is_wrong
            FROM turns WHERE new NOT NULL WINDOW turns AS (PARTITION BY thread ORDER BY was)
        ) GROUP BY thread;
        CREATE TABLE misread AS SELECT thread FROM (
            SELECT thread, as_text < lag(as_text) OVER (PARTITION BY thread ORDER BY now) AS differs,
                as_text < lag(as_text) OVER (PARTITION BY thread ORDER BY was_as_text, as_text) AS is_new
            FROM turns WHERE as_text NOT NULL
        ) GROUP BY thread HAVING bool_or(differs) AND bool_or(is_new);
        CREATE TABLE suspect_turns AS
        SELECT thread, old, new, coalesce(likeness, own_likeness), was, now, old_tie, new_tie, new_thread,
            (a.rest, a.owner) <> (b.rest, b.owner), is_merged, if(thread IN (FROM misread), as_text, NULL)
        FROM turns JOIN (SELECT *, {LIKENESS} AS own_likeness FROM olds) a ON a.n = old
        LEFT JOIN news b ON b.n = new LEFT JOIN told_apart t ON t.n = old
        WHERE thread IN (
            SELECT thread FROM threads
            WHERE is_wrong OR thread IN (FROM misread)
                OR thread IN (SELECT thread FROM turns WHERE new IS NULL)
        )
    """)


class _Judge:
    def __init__(self, plan: OrderPlan, before: Side, after: Side, findings: OrderFindings) -> None:
        self._plan, self._before, self._after, self._findings = plan, before, after, findings
        self._drawings = Counter[str]()

    def add(self, turns: list[_Turn]) -> None:
        """All messages of one conversation, in their order before."""
        arrived = [turn for turn in turns if turn.new is not None]
        [(home, _)] = Counter(turn.new_thread for turn in arrived).most_common(1)
        strays = [at for at, t in enumerate(turns) if t.new is not None and t.new_thread != home]
        if self._plan.has_new_names and (strays or arrived[0].is_merged):
            how = "split into several conversations" if strays else "merged with another conversation"
            first = strays[0] if strays else turns.index(arrived[0])
            self._note(turns, Disorder(Cause("regrouped", how), first, (), [first]))
            return
        # Another check says that these went to another conversation.
        turns = [turn for turn in turns if turn.new is None or turn.new_thread == home or not turn.is_changed]
        served = sorted((turn for turn in turns if turn.new is not None), key=attrgetter("now"))
        if (found := _disorder(turns, served)) and found.displaced:
            if self._is_in_doubt(turns, served):
                return
            found = self._explained(turns, served) if self._plan.is_sure else found
        elif misread := self._as_text(turns, served):
            found = misread
        if found:
            self._note(turns, found)

    def _as_text(self, turns: list[_Turn], served: list[_Turn]) -> Disorder | None:
        """Judge the text order of a conversation that is in order by its numbers and times."""
        if not served or served[0].as_text is None:
            return None
        found = _disorder(turns, sorted(served, key=attrgetter("as_text")))
        if not (found and found.displaced):
            return None
        if "maybe" not in self._plan.as_text.values():
            return found._replace(cause=SORTED_AS_TEXT)
        self._findings.may_be_misread += 1
        return None

    def _is_in_doubt(self, turns: list[_Turn], served: list[_Turn]) -> bool:
        old, new = self._plan.sides
        if not (old.lists_in_order and new.lists_in_order):
            olds = turns if old.lists_in_order else _ties_sorted(turns, "old_tie", lambda turn: turn.now or 0)
            places = {turn.old: at for at, turn in enumerate(olds)}
            news = served if new.lists_in_order else _ties_sorted(served, "new_tie", lambda t: places[t.old])
            if _is_in_order(olds, news):
                self._findings.unshown[BEFORE] += not old.lists_in_order
                return True
        # Clocks of several machines make times go backwards, and the listing is then the better order.
        if _has_only_times(old) and not _has_only_times(new):
            listed = sorted(turns, key=attrgetter("old"))
            backwards = sum(one.was > other.was for one, other in pairwise(listed))
            if 4 * backwards <= len(turns) and _is_in_order(listed, served):
                self._findings.only_as_listed[BEFORE] += 1
                return True
        if (
            _has_only_times(new)
            and not _has_only_times(old)
            and _is_in_order(turns, sorted(served, key=attrgetter("new")))
        ):
            self._findings.only_as_listed[AFTER] += 1
            return True
        return False

    def _explained(self, turns: list[_Turn], served: list[_Turn]) -> Disorder | None:
        time = self._plan.sides[BEFORE].time or ""
        rows = ((turn.likeness, self._before[turn.old].fields) for turn in turns)
        messages = [Message(key, id_of(fields.get(time)), tool_ids(fields)) for key, fields in rows]
        is_by_time = any(
            side.layout.is_by_time or any(name.removesuffix(DESCENDING) == its.time for name in its.by[:1])
            for side, its in zip((self._before, self._after), self._plan.sides, strict=True)
        )
        return disorder(messages, [turn.likeness for turn in served], is_by_time=is_by_time)

    def _note(self, turns: list[_Turn], found: Disorder) -> None:
        first, conversation = turns[found.first], None
        if self._plan.is_sure:
            is_after = self._plan.grouped_by == AFTER and first.new is not None
            side, row = (
                (AFTER, self._after[first.new or 0]) if is_after else (BEFORE, self._before[first.old])
            )
            conversation = self._plan.conversation_of(side, row)
        self._drawings[found.cause.code] += 1
        is_drawn = found.served and self._drawings[found.cause.code] <= _MOST_DRAWINGS
        drawn = tuple(_drawn(len(turns), found)) if is_drawn else ()
        conversation = replace(
            conversation or Conversation(()), message=found.first + 1, messages=len(turns), drawn=drawn
        )
        fault = OrderFault(first.old, first.new, found.cause, conversation)
        if found.displaced:
            self._findings.faults.append(fault)
        elif self._plan.is_sure:
            self._findings.cut_off |= {turn.old: fault for turn in turns if turn.new is None}


def _disorder(turns: Sequence[_Turn], served: Sequence[_Turn]) -> Disorder | None:
    return disorder([Message(turn.likeness) for turn in turns], [turn.likeness for turn in served])


def _is_in_order(turns: Sequence[_Turn], served: Sequence[_Turn]) -> bool:
    return not ((found := _disorder(turns, served)) and found.displaced)


def _has_only_times(ordering: Ordering) -> bool:
    return ordering.given is None and ordering.by == (ordering.time,) and ordering.lists_in_order


def _ties_sorted(turns: Sequence[_Turn], tie: str, key: Callable[[_Turn], Any]) -> list[_Turn]:
    return [turn for _, tied in groupby(turns, attrgetter(tie)) for turn in sorted(tied, key=key)]


def _drawn(count: int, found: Disorder) -> Iterator[DrawnMessage]:
    """Choose the messages to draw: those near the first wrong one, and some of the rest."""
    places, displaced = {at: place for place, at in enumerate(found.served)}, set(found.displaced)
    chosen = set(range(count))
    if count > _MOST_DRAWN:
        place, spread = places.get(found.first, 0), _MOST_DRAWN - 4 * _NEAR
        chosen &= {
            *range(found.first - _NEAR, found.first + _NEAR),
            *found.served[max(place - _NEAR, 0) : place + _NEAR],
            *(step * (count - 1) // (spread - 1) for step in range(spread)),
        }
    for at in sorted(chosen):
        yield DrawnMessage(at + 1, places[at] + 1 if at in places else None, at in displaced)
