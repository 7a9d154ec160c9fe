"""Learning where each side has its ids and texts."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from memconform.parity.guesses import ID_NAMES, TEXT_NAMES, kind_named, leaf
from memconform.parity.learning.partners import ValueMatch, likeliest_pairs, value_matches
from memconform.parity.learning.sampled import Pairs, SampledSide, is_one_library, listed
from memconform.parity.questions import old_or_new
from memconform.parity.values import Fields, hashed_length, id_of, instant_of, no_hasher, text_fingerprint

_MOST_TEXTS = 3  # that are sought in the rows after


class KeyFields(NamedTuple):
    text: str
    own_id: str | None
    shared_id: str | None


def key_fields_of_one(side: SampledSide) -> KeyFields:
    return KeyFields(_declared_text(side) or _likeliest_text(side), _own_id(side), _own_id(side))


def learn_key_fields(
    old: SampledSide, new: SampledSide, hasher: Callable[[str], str]
) -> tuple[tuple[KeyFields, KeyFields], Pairs]:
    old_id, old_text = _own_id(old), _declared_text(old)
    olds = [old_text] if old_text else _possible_texts(old)[:_MOST_TEXTS]
    forms = None if hasher is no_hasher else lambda text: (text, hasher(text))
    matches = value_matches(old, [*olds, *filter(None, [old_id])], new, forms)
    if not any(match.old_field in olds[:1] for match in matches):  # every text may have been damaged
        matches += value_matches(old, olds[:1], new, lambda text: (text_fingerprint(text),))
    old_text = old_text or _text_before(old, new, olds, matches)
    of_texts = [match for match in matches if match.old_field == old_text]
    new_text = _text_after(old, new, old_text, Counter(match.new_field for match in of_texts))
    # If the text's own place is damaged, a copy still shows which row is which.
    by_text = {(m.old, m.new) for m in of_texts if m.new_field == new_text} or {
        (m.old, m.new) for m in of_texts
    }
    of_ids = [match for match in matches if match.old_field == old_id and match.new_field != new_text]
    shared_id = new.settings.id_field or _shared_id(
        old, new, new_text, of_ids, likeliest_pairs(old, new, by_text)
    )
    by_id = {(match.old, match.new) for match in of_ids if match.new_field == shared_id}
    anchors = (
        KeyFields(old_text, old_id, old_id if shared_id else None),
        KeyFields(new_text, new.layout.id or _own_id(new), shared_id if old_id else None),
    )
    return anchors, likeliest_pairs(old, new, by_id | by_text)


def _own_id(side: SampledSide) -> str | None:
    if declared := side.settings.id_field or side.layout.id:
        return declared
    if not side.layout.has_ids:
        return None
    named = [name for name in side.names if leaf(name) in ID_NAMES and not kind_named(name)]
    return min(named, key=lambda name: (name.count("."), ID_NAMES.index(leaf(name))), default=None)


def _declared_text(side: SampledSide) -> str | None:
    """LangGraph has no place for a text, as its index may be of any field. Chroma's may be left unused."""
    layout = side.layout
    is_used = (
        side.word == "after" or layout.places or layout.text in side.rows.filled or not _possible_texts(side)
    )
    name = side.settings.text_field or (layout.text if is_used and not layout.namespace else None)
    if name and side.word == "before" and not any(side.values.get(name, ())):
        _ask_for_text(side)
    return name


def _ask_for_text(side: SampledSide) -> None:
    side.ask(
        f"No field of the {old_or_new(side.word)} store looks like a memory's text, so the dump may lack "
        f"it. The rows have {listed(side.rows.names)}. Name the field with {side.flag('text-field')}.",
        about="text_field",
    )


def _possible_texts(side: SampledSide) -> list[str]:
    """The fields that hold any text. Those that look most like a memory come first."""

    def likeness(name: str) -> tuple[bool, bool, float]:
        texts = [value for value in side.values[name] if isinstance(value, str) and not instant_of(value)]
        length = sum(hashed_length(text) or len(text) * (1 + _is_prose(text)) for text in texts) / len(
            side.sample
        )
        return bool(length) and leaf(name) in TEXT_NAMES, bool(length) and name == side.layout.text, length

    levels = [level.partition("=")[0] for level in (*side.settings.levels, *(side.layout.levels or ()))]
    taken = {_own_id(side), *levels, *side.layout.bookkeeping}
    scores = {name: likeness(name) for name in side.values if name in side.names and name not in taken}
    is_text = {name: score for name, score in scores.items() if score[2] and not kind_named(name)}
    return sorted(
        is_text, key=lambda name: (is_text[name][:2], _has_prose(side, name), is_text[name]), reverse=True
    )


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and (" " in value or not value.isascii())


def _has_prose(side: SampledSide, name: str) -> bool:
    return any(map(_is_prose, side.values.get(name, ())))


def _likeliest_text(side: SampledSide) -> str:
    """Rows without their text still have labels, such as a role or a status."""
    best = next(iter(_possible_texts(side)), side.layout.text or "")
    if not (leaf(best) in TEXT_NAMES or _has_prose(side, best)) or best not in side.rows.filled:
        _ask_for_text(side)
    return best


def _text_before(old: SampledSide, new: SampledSide, olds: list[str], matches: list[ValueMatch]) -> str:
    """Where the store after has a place for the text, it is the field that went there."""
    likeliest, place = _likeliest_text(old), None if is_one_library(old, new) else _declared_text(new)
    # Each value counts once, or the name of an owner would win where one memory is that name.
    arrived = {
        (match.old_field, str(old.sample[match.old][match.old_field]))
        for match in matches
        if match.new_field == place and match.old_field in olds
    }
    went = Counter(sorted(name for name, _ in arrived))
    found = max(went, key=lambda name: (went[name], name == likeliest), default=likeliest)
    if not new.settings.text_field and _is_less_like_text(old, found, likeliest):
        old.ask(
            f"Is `{found}` the text of a memory? It went to `{place}`, which searches read, "
            f"but `{likeliest}` looks more like one.",
            *("--text-field", found),
            about="text_field",
        )
    return found


def _is_less_like_text(side: SampledSide, name: str, likeliest: str) -> bool:
    """Compare two fields of prose. Without a usual name, being a little longer says nothing."""
    ours, theirs = (sum(map(len, filter(_is_prose, side.values.get(each, ())))) for each in (name, likeliest))
    is_named = leaf(likeliest) in TEXT_NAMES or likeliest == side.layout.text
    return name != likeliest and (is_named or 2 * ours <= theirs)


def _text_after(old: SampledSide, new: SampledSide, old_text: str, holding: Counter[str]) -> str:
    """`holding` counts in which fields the old texts were found."""
    if is_one_library(old, new):
        return new.settings.text_field or old_text
    if declared := _declared_text(new):
        return declared
    namesakes = [name for name in new.names if leaf(name) == leaf(old_text)]
    copies = [name for name in holding if name in new.names and 2 * holding[name] > max(holding.values())]
    found = min(
        namesakes or copies or _possible_texts(new)[:1] or [new.layout.text or old_text],
        key=lambda name: (
            name != old_text,
            name != new.layout.text,
            name.count("."),
            leaf(name) not in TEXT_NAMES,
        ),
    )
    # The application may read another field, while the intact text is only a copy beside it.
    for rival in new.names:
        is_likelier = leaf(found) not in TEXT_NAMES or rival.count(".") < found.count(".")
        is_rival = leaf(rival) in TEXT_NAMES and is_likelier and rival != found
        if is_rival and leaf(rival) not in map(leaf, old.names) and new.rows.ever_differ(found, rival):
            new.ask(
                f"Does the application read its text from `{found}`? The old texts are there, "
                f"and `{rival}` has something else.",
                *("--after-text-field", found if _holds_other_values(new, rival, found) else rival),
                about="text_field",
            )
    return found


def _holds_other_values(side: SampledSide, rival: str, text: str) -> bool:
    """Neither nothing, nor a damaged copy of the text."""
    gists = [
        [text_fingerprint(str(fields.get(name) or "")) for name in (rival, text)] for fields in side.sample
    ]
    filled = [(one, other) for one, other in gists if one]
    return bool(filled) and 2 * sum(other.startswith(one) for one, other in filled) <= len(filled)


def _may_be_counted_anew(ids: list[tuple[str, Fields]], name: str, rows: int) -> bool:
    """Where most ids agree, a new count has kept the order, and has only closed or left some gaps."""
    pairs = [(id, id_of(other.get(name)) or "") for id, other in ids]
    if not all(old.isdecimal() for old, _ in pairs):
        return False
    if 2 * sum(old == new for old, new in pairs) <= len(pairs):
        return True
    numbers = sorted((int(old), int(new) if new.isdecimal() else -1) for old, new in pairs)
    news = [new for _, new in numbers]
    is_a_count = max(news) - min(news) < 2 * rows
    return min(news) >= 0 and (
        is_a_count or (news == sorted(news) and all(new <= old for old, new in numbers))
    )


def _shared_id(
    old: SampledSide, new: SampledSide, text: str, matches: list[ValueMatch], by_text: Pairs
) -> str | None:
    """The field after in which the old ids survived, if any."""
    own, old_id = _own_id(new), _own_id(old) or ""
    ids = [(id, other) for one, other in by_text if (id := id_of(one.get(old_id)))]
    agreeing = Counter(
        name
        for id, other in ids
        for name, value in other.items()
        if name != text and name in new.names and id_of(value) == id
    )
    best = max(agreeing, key=lambda name: (agreeing[name], name == own), default=None)
    if own and 2 * agreeing[own] > len(ids) and not all(id.isdigit() for id, _ in ids):
        return own  # a copy does not stand in for it
    # Two stores that both count from 1 share ids by chance, up to the first gap; no others do.
    # In a library the writer chooses the id. But rows that only look like a library's may be a table's.
    is_given = new.layout.scope or (is_one_library(old, new) and not new.layout.places)
    may_count = best == own and not is_given and _may_be_counted_anew(ids, own or "", len(old.rows))
    if best and (agreeing[best] == len(ids) if may_count else 2 * agreeing[best] > len(ids)):
        return best
    sure = Counter(match.new_field for match in matches if not str(old.sample[match.old][old_id]).isdigit())
    if own in sure:
        return own
    unchallenged = Counter[str]() if by_text else Counter(match.new_field for match in matches)
    return max(unchallenged, key=unchallenged.__getitem__, default=None)
