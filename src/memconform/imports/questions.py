"""What a verification could not judge, with the flags that settle it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memconform.base.text import counted
from memconform.imports.comparing import ImportComparison
from memconform.imports.expected import DETAILS, columns_of, count_of, is_of_no_provider
from memconform.imports.faults import TYPE_NAMES
from memconform.imports.imported import ORIGIN, ImportContents
from memconform.imports.matching import NONE
from memconform.imports.result import some_sources
from memconform.imports.strays import Stray
from memconform.parity.questions import Question
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import column_of, digests_in
from memconform.source_audit.reading.providers import PROVIDERS

Asked = tuple[Question, Sequence[str] | None]  # with the sources that it leaves open; None is all

_WITHOUT = {
    "uuid": "the entries have lost their ids",
    "type": "nothing says who wrote an entry",
    "tools": "the tool calls are gone",
    "timestamp": "the times are gone",
    "label": "a lossy session looks like a whole one",
    "copy": "nothing says which copy a row is from",
    "sha256": "a row cannot be traced to its certificate",
}


def questions_about(
    imported: ImportContents, sources: Mapping[str, SourceState], found: ImportComparison
) -> Iterator[Asked]:
    asked = [
        *((question, None) for question in (*imported.questions, *_lacking_fields(imported, sources))),
        *_about_the_record(imported, sources),
        *_about_the_rows(imported, found),
    ]
    answered = {("--ignore", name) for name in imported.spec.ignore}
    return (each for each in asked if each[0].flags not in answered)


def about_type_names(imported: ImportContents, types: set[tuple[int, int]]) -> Question | None:
    """If the import has a word of its own for some types, and is otherwise right about them."""
    words = sorted(imported.own_types)
    own = dict(zip(digests_in(column_of(words)), words, strict=True))
    renamed = [(wanted, offered) for wanted, offered in types if wanted != offered]
    is_one_to_one = len(types) == len(dict(types)) == len({offered for _, offered in types})
    if not (renamed and is_one_to_one and all(old in TYPE_NAMES and new in own for old, new in renamed)):
        return None
    pairs = sorted((TYPE_NAMES[wanted], own[offered]) for wanted, offered in renamed)
    listed = ", and ".join(f"'{word}' mean {kind}" for kind, word in pairs)
    flags = tuple(flag for pair in pairs for flag in ("--type-name", "=".join(pair)))
    return Question(f"In the field {imported.fields['type']}, does {listed}?", flags)


def _lacking_fields(imported: ImportContents, sources: Mapping[str, SourceState]) -> Iterator[Question]:
    present = [held for source, held in sources.items() if imported.counts[source]]
    for role in ("uuid", *DETAILS, *ORIGIN) if imported.lines is None else ():
        if role in imported.fields or role in imported.spec.ignore:
            continue
        if any(role in ORIGIN or (columns_of(held).get(role, NONE) != NONE).any() for held in present):
            lack = f"No row has the field '{role}'"
            if path := imported.likely_fields.get(role):
                yield Question(f"{lack}. Is it the field '{path}'?", (f"--{role}-field", path))
            else:
                question = f"{lack}, so {_WITHOUT[role]}. Is that meant? If not, name it with --{role}-field."
                yield Question(question, ("--ignore", role))


def _about_the_record(imported: ImportContents, sources: Mapping[str, SourceState]) -> Iterator[Asked]:
    old = [
        source
        for source, held in sources.items()
        if held.contents is None and (count_of(held) or held.raw_bytes)
    ]
    old = [source for source in old if source not in imported.identical]
    unknown = [source for source, held in sources.items() if is_of_no_provider(held)]
    if old and "earlier-record" not in imported.spec.ignore:
        question = (
            f"An earlier release recorded {some_sources(old)}, so the record cannot show their types, "
            "tools and times, their other lines, or the rows of a preview. Can you scan them again? "
            "If their copies are gone, set this aside with --ignore earlier-record."
        )
        yield Question(question), old
        unknown = sorted(set(unknown) - set(old))
    if unknown:
        providers = ", ".join(sorted(provider.name for provider in PROVIDERS))
        question = (
            f"No message could be read in {some_sources(unknown)}, so none was exported or verified. "
            f"Did a program write them that is not one of {providers}? "
            "If they hold no history, name each with --ignore-source."
        )
        yield Question(question), unknown
    partly = [source for source, held in sources.items() if held.noted("unread_lines") and len(held.entries)]
    if partly and imported.lines is None:
        lines = counted(sum(sources[source].noted("unread_lines") for source in partly), "line")
        question = (
            f"The audit could not read {lines} in {some_sources(partly)}, in a shape that no known provider "
            "writes. A message there was not exported. May the import lack those lines?"
        )
        yield Question(question, ("--ignore", "unread-lines")), partly


def _about_the_rows(imported: ImportContents, found: ImportComparison) -> Iterator[Asked]:
    for why in Counter(found.unordered.values()):
        sources = [source for source, its in found.unordered.items() if its == why]
        question = f"The order of {some_sources(sources)} cannot be told: {why}. May it go unchecked?"
        yield Question(question, ("--ignore", "order")), sources
    if sources := found.may_be_misread:
        question = (
            f"The field '{imported.fields.get('order') or imported.fields['timestamp']}' holds text, and as "
            f"text it puts {some_sources(sources)} out of order. Does the application sort it by its meaning?"
        )
        yield Question(question, ("--ignore", "text-order")), sources
    if found.other_lines:
        question = (
            f"The record has no entry for {_some_rows(found.other_lines)}. They may be of other lines, "
            "such as tool results, which only a copy of the transcript can show. May they go unchecked?"
        )
        yield Question(question, ("--ignore", "other-lines")), [stray.source for stray in found.other_lines]
    if found.other_sources:
        question = f"No audited source has {_some_rows(found.other_sources)}. Do they belong in the import?"
        yield Question(question, ("--ignore", "other-sources")), ()
    if grown := sorted(found.grown):
        question = f"{some_sources(grown)} grew after the audit, as did the import. Can you scan again?"
        yield Question(question), grown


def _some_rows(strays: Sequence[Stray]) -> str:
    first = strays[0]
    where = [
        first.source or "no source",
        first.uuid and f"uuid {first.uuid}",
        first.line and f"row {first.line}",
    ]
    return f"{counted(len(strays), 'row')} (the first: {', '.join(str(part) for part in where if part)})"
