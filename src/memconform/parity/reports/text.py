"""Parity as paragraphs of text."""

import json
from collections.abc import Iterator
from itertools import islice

from memconform.admission import UNIDENTIFIED
from memconform.parity.causes import OF_A_SEARCH
from memconform.parity.causes.summary import CauseGroup
from memconform.parity.differences import Conversation, Difference
from memconform.parity.reports.retrieval import answer_lines, recall_lines
from memconform.parity.result import Parity
from memconform.parity.scopes import format_scope, quoted
from memconform.parity.waivers import Waiver
from memconform.rows.reconcile import grouped_lines

_LONGEST_VALUE = 200
_MOST_MAPPED = 30
_ABSENT = ("absent", "page-cap", "truncated")


def paragraphs(parity: Parity, most: int = 10) -> list[list[str]]:
    """The details, each under its heading; `most` is for each list. Not yet `printable`."""
    if parity.failure is not None:
        return [parity.failure.split("\n")]
    coverage, groups = parity.coverage, parity.standing.groups
    causes = [line for group in groups[:most] for line in cause_lines(group)]
    lists = {
        "Causes:": causes + _more(len(groups) - most),
        "This fails too:" if groups else "This fails:": [f"  {reason}" for reason in parity.objections],
        "Questions with known answers:": list(answer_lines(coverage.answers)),
        "Recall of the index:": list(recall_lines(coverage.recall)),
        "Waived:": list(_waived(parity, most)),
        "Waivers that match nothing:": [f"  {waiver}" for waiver in parity.unused_waivers[:most]]
        + _more(len(parity.unused_waivers) - most),
        "Left behind:": grouped_lines(parity.left_behind, places=3) if _is_worth_listing(parity) else [],
        "The scope_path column disagrees, and decides:": grouped_lines(parity.disagreements, places=3),
        "Mapping:": _mapping(parity),
        "Compared:": [f"  {what}" for what in coverage.compared],
        "Not compared:": [f"  {what}: {why}" for what, why in coverage.not_compared],
    }
    return [[heading, *lines] for heading, lines in lists.items() if lines]


def cause_lines(group: CauseGroup) -> list[str]:
    first, *rest = described(group.example, with_detail=False)
    lines = [
        f"{group.title} [{group.cause}]",
        f"  {group.extent}, such as {first.strip()}",
        *(line[2:] for line in rest),
    ]
    return [f"  {line}" for line in (*lines, f"  {group.advice}")]


def row_of(difference: Difference) -> str:
    return "a row without an id" if difference.record_id == UNIDENTIFIED else quoted(difference.record_id)


def place_of(difference: Difference) -> str:
    return "" if difference.line is None else f"{difference.source}, line {difference.line}"


def described(difference: Difference, prefix: str = "", *, with_detail: bool = True) -> list[str]:
    place, before, after = (
        place_of(difference),
        format_scope(difference.before),
        format_scope(difference.after),
    )
    detail = f": {difference.detail}" if with_detail else ""
    lines = [
        f"  {prefix}{row_of(difference)}{f' ({place})' if place else ''}{detail}",
        f"    at {before}" if before == after else f"    {before} -> {after}",
    ]
    if difference.conversation is not None:
        lines.append(f"    {conversation_of(difference.conversation)}")
    if difference.query is not None:
        lines.append(f"    {query_of(difference)}")
    if difference.values is not None:
        lines.append(f"    {values_of(difference)}")
    return lines


def conversation_of(conversation: Conversation) -> str:
    name = f"in the conversation {format_scope(conversation.name) if conversation.name else 'of all rows'}"
    if conversation.message is None:
        return name
    return (
        f"{name}, where message {conversation.message:,} of {conversation.messages:,} is the first wrong one"
    )


def query_of(difference: Difference) -> str:
    query = f"at {format_scope(difference.query)}" if difference.query else "without an owner"
    if difference.cause in OF_A_SEARCH:
        return f"the row is still there, and the search was made {query}"
    return f"a query {query} {'now sees it' if difference.kind == 'widened' else 'no longer sees it'}"


def values_of(difference: Difference) -> str:
    shown = [json.dumps(value, ensure_ascii=False) for value in difference.values or ()]
    if difference.field is None or difference.cause in OF_A_SEARCH:  # the row's text, which did not change
        shown = [text for text in shown if text != "null"]
    return " -> ".join(
        text
        if len(text) <= _LONGEST_VALUE
        else f"{text[: _LONGEST_VALUE // 2]}...{text[-_LONGEST_VALUE // 2 :]}"
        for text in shown
    )


def _waived(parity: Parity, most: int) -> Iterator[str]:
    """One example of each waiver and cause."""
    examples: dict[tuple[Waiver, str, str, str | None], tuple[Difference, int]] = {}
    for difference, waiver in parity.waived:
        key = (waiver, difference.kind, difference.cause, difference.field)
        example, count = examples.get(key, (difference, 0))
        examples[key] = example, count + 1
    for (waiver, *_), (example, count) in islice(examples.items(), most):
        yield from described(example, prefix=f"{example.kind} ")
        yield f"    {f'and {count - 1:,} like it, ' if count > 1 else ''}because: {waiver.reason}"
    yield from _more(len(examples) - most)


def _is_worth_listing(parity: Parity) -> bool:
    """Not if the causes have said it all."""
    absent = sum(group.rows for group in parity.standing.groups if group.cause in _ABSENT)
    return len(parity.left_behind) > absent


def _mapping(parity: Parity) -> list[str]:
    table = [row for row in parity.coverage.mapping if row[0] != "field" or row[1] != row[2]]
    lines = [
        f"  {what:<16}{old if old == new else f'{old} -> {new}'}" for what, old, new in table[:_MOST_MAPPED]
    ]
    if unmoved := [old for what, old, new in parity.coverage.mapping if what == "field" and old == new]:
        lines.append(f"  {'same name':<16}{', '.join(unmoved[:_MOST_MAPPED])}")
    lines += _more(max(len(table) - _MOST_MAPPED, 0) + max(len(unmoved) - _MOST_MAPPED, 0))
    return [*lines, *(f"  {mapping}" for mapping in parity.mappings)]


def _more(count: int) -> list[str]:
    return [f"  and {count:,} more, which the JSON report lists"] if count > 0 else []
