"""What went wrong with the order of one conversation. Parity and `audit verify` both ask here."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from memconform.parity.causes import Cause

_OF_A_TOOL = re.compile("tool|function|call", re.IGNORECASE)
_ID = re.compile("id$", re.IGNORECASE)

SORTED_AS_TEXT = Cause("sorted-as-text", "numbers or times are sorted as text")


class Message(NamedTuple):
    """Only `key` decides. The rest words the cause."""

    key: Hashable  # equal for messages that nobody can tell apart
    time: Hashable = None
    tool_ids: Collection[str] = ()  # of the calls that it makes or answers; see `tool_ids`


class Disorder(NamedTuple):
    """Messages are given by their index before."""

    cause: Cause
    first: int  # the first that is out of its place; or the first that is missing
    served: Sequence[int]  # those that arrived, as they are served now
    displaced: Sequence[int]  # the fewest that must move; none if the conversation is only cut


def disorder(
    before: Sequence[Message], after: Sequence[Hashable], *, is_by_time: bool = False
) -> Disorder | None:
    """`after` has the keys as they are served now. None if those that arrived are in their order.

    A message that is missing or new is no fault of order, unless one end of the conversation is cut off.
    `is_by_time` says that either side is known to sort by the messages' time.
    """
    keys = [message.key for message in before]
    if cut := _cut(keys, list(after)):
        return cut
    served, in_place = _aligned(keys, after)
    if len(in_place) == len(served):
        return None
    displaced = sorted(set(served) - in_place)
    places = zip(served, sorted(served), strict=True)  # what is served in each, and what is due there
    first = next(at for place in places for at in place if at not in in_place)
    if (result := _result_before_call(before, served)) is not None and not _is_reversed(keys, served):
        cause = Cause("result-before-call", "a tool result comes before its call")
        return Disorder(cause, result, served, displaced)
    return Disorder(_cause(before, keys, served, is_by_time), first, served, displaced)


def kept(keys: list[Hashable], after: list[Hashable]) -> Sequence[int] | None:
    """Which messages arrived, if losses alone explain `after`."""
    return cut.served if (cut := _cut(keys, after)) else _as_subsequence(after, keys)


def tool_ids(message: Any) -> frozenset[str]:
    """The ids by which a tool's call and its result name each other, in any provider's spelling."""
    found, waiting = set(), [(message, False)]
    while waiting:
        value, is_of_tool = waiting.pop()
        if isinstance(value, list):
            waiting += [(item, is_of_tool) for item in value]
        elif isinstance(value, dict):
            is_of_tool |= bool(_OF_A_TOOL.search(str(value.get("type"))))
            for name, item in value.items():
                is_its = is_of_tool or bool(_OF_A_TOOL.search(name))
                if is_its and item and isinstance(item, str) and _ID.search(name):
                    found.add(item)
                waiting.append((item, is_its))
    return frozenset(found)


def _cut(keys: list[Hashable], after: list[Hashable]) -> Disorder | None:
    left, lost = len(after), len(keys) - len(after)
    if left and lost > 0 and after in (keys[:left], keys[lost:]):
        end, first, start = ("first", left, 0) if after == keys[:left] else ("last", 0, lost)
        cause = Cause("truncated", f"only the {end} {f'{left:,}' if left > 1 else 'message'} arrived")
        return Disorder(cause, first, range(start, start + left), ())
    return None


def _cause(before: Sequence[Message], keys: list[Hashable], served: list[int], is_by_time: bool) -> Cause:
    times = [before[at].time for at in served]
    are_ties = None not in times and times == [before[at].time for at in sorted(served)]
    are_ties &= is_by_time or len(set(times)) > 1  # where all share one time, any move is among equal times
    if _is_reversed(keys, served) and not (are_ties and len(served) == 2):
        return Cause("reversed", "reversed")
    if are_ties:
        return Cause("ties-reordered", "equal times changed places")
    return Cause("reordered", "in another order")


def _is_reversed(keys: list[Hashable], served: list[int]) -> bool:
    return _as_subsequence([keys[at] for at in reversed(served)], keys) is not None


def _result_before_call(before: Sequence[Message], served: list[int]) -> int | None:
    calls: dict[str, int] = {}
    for at in sorted(served):
        for id in before[at].tool_ids:
            calls.setdefault(id, at)
    seen = set()
    for at in served:
        seen.add(at)
        if any(calls[id] not in seen for id in before[at].tool_ids):
            return at
    return None


def _as_subsequence(part: Sequence[Hashable], whole: Sequence[Hashable]) -> list[int] | None:
    """Where `whole` has these keys in this order, if it does."""
    rest = enumerate(whole)
    places = [next((at for at, other in rest if other == key), -1) for key in part]
    return None if -1 in places else places


def _aligned(keys: list[Hashable], after: Sequence[Hashable]) -> tuple[list[int], set[int]]:
    """Which message each one after is, and the most of them that are in order.

    Of equal messages any may be the one that was lost or doubled, so the kindest choice counts.
    """
    places = defaultdict(list)
    for at, key in enumerate(keys):
        places[key].append(at)
    known = [key for key in after if key in places]
    if (in_order := _as_subsequence(known, keys)) is not None:
        return in_order, set(in_order)
    run = _longest_run(_candidates(places, known))
    in_place = set(run.values())
    unused = {key: (at for at in its if at not in in_place) for key, its in places.items()}
    matched = (run[at] if at in run else next(unused[key], None) for at, key in enumerate(known))
    served = [at for at in matched if at is not None]
    return served, in_place


def _candidates(places: dict[Hashable, list[int]], after: Sequence[Hashable]) -> Iterator[list[int]]:
    """The third of some equal messages after is the third before, give or take those lost or doubled."""
    counts, seen = Counter(after), Counter[Hashable]()
    for key in after:
        lost = len(places[key]) - counts[key]
        yield places[key][max(seen[key] + min(lost, 0), 0) : seen[key] + max(lost, 0) + 1]
        seen[key] += 1


def _longest_run(candidates: Iterator[list[int]]) -> dict[int, int]:
    """A longest ascending choice of at most one from each list, by the list's index (Hunt and Szymanski)."""
    ends: list[int] = []
    runs: list[Any] = [None]  # by its length, the last choice of a run, linked to the one before
    for at, choices in enumerate(candidates):
        for choice in reversed(choices):
            length = bisect_left(ends, choice)
            if ends[length : length + 1] != [choice]:
                ends[length : length + 1] = [choice]
                runs[length + 1 : length + 2] = [(at, choice, runs[length])]
    run, link = {}, runs[-1]
    while link:
        at, choice, link = link
        run[at] = choice
    return run
