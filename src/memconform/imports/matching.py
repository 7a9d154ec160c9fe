"""Pairing one source's rows with the entries that the record has for it."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from memconform.imports.imported import ImportedRow, PackedRows
from memconform.source_audit.reading.digests import ABSENT, digests_in, pairs_in
from memconform.source_audit.reading.transcript import Entries


def key_of(uuid: int, text: int) -> int:
    """One number takes a third of the memory of a pair."""
    return uuid << 64 | text


# Many lines that are no entries have neither a uuid nor a text, so one more such row proves nothing.
_BLANK = key_of(ABSENT, ABSENT)


@dataclass
class Matches:
    """Entries are given by their number in the source."""

    rows: PackedRows
    whole: dict[int, int] = field(default_factory=dict)  # the start of each one's row, in the rows' order
    altered: dict[int, ImportedRow] = field(default_factory=dict)
    doubled: list[tuple[int, ImportedRow]] = field(default_factory=list)
    absent: list[int] = field(default_factory=list)
    strays: list[ImportedRow] = field(default_factory=list)  # no entries of this source
    # For an entry that the raw has several times, all of its numbers. Any of its rows may be any of them.
    repeats: dict[int, list[int]] = field(default_factory=dict)
    unplaceable: set[int] = field(default_factory=set)  # with too many rows or too few to say which is which

    def row_of(self, number: int) -> ImportedRow | None:
        return self.rows.at(self.whole[number]) if number in self.whole else self.altered.get(number)


def match(entries: Entries, rows: PackedRows) -> Matches:
    matches, first_of = Matches(rows), dict[int, int]()
    for number, pair in enumerate(pairs_in(entries.uuids, entries.texts)):
        if (first := first_of.setdefault(key_of(*pair), number)) != number:
            matches.repeats[number] = matches.repeats.setdefault(first, [first])
            matches.repeats[first].append(number)
    uuids = set(digests_in(entries.uuids))
    taken, others = Counter[int](), []
    for row in rows:
        # An importer may have made up a uuid for an entry that has none, such as a summary.
        key = key_of(row.uuid if row.uuid in uuids else ABSENT, row.text)
        if (number := first_of.get(key, -1)) < 0:
            others.append(row)
        elif number not in matches.whole:
            matches.whole[number] = row.start
        elif taken[number] + 1 < len(matches.repeats.get(number, ())):
            taken[number] += 1
            matches.whole[matches.repeats[number][taken[number]]] = row.start
        else:
            matches.unplaceable.update(matches.repeats.get(number, [number]))
            if key == _BLANK:
                matches.strays.append(row)
            else:
                matches.doubled.append((number, row))
    uuids.discard(ABSENT)
    _match_other_texts(entries, others, uuids, matches)
    return matches


def _match_other_texts(entries: Entries, rows: list[ImportedRow], uuids: set[int], matches: Matches) -> None:
    """A row with another text is known by its uuid, or else by its first characters."""
    waiting: defaultdict[int, deque[int]] = defaultdict(deque)
    wanted = {row.uuid for row in rows} & uuids
    number_of: dict[int, int] = {}
    for number, (uuid, cut_text) in enumerate(pairs_in(entries.uuids, entries.cut_texts)):
        if uuid in wanted:
            number_of.setdefault(uuid, number)
        if number not in matches.whole:
            matches.unplaceable.update(matches.repeats.get(number, ()))
            if uuid in wanted or uuid == ABSENT:
                waiting[cut_text if uuid == ABSENT else uuid].append(number)
    for row in rows:
        if numbers := waiting.get(row.uuid if row.uuid in uuids else row.cut_text):
            matches.altered[numbers.popleft()] = row
        elif row.uuid in uuids:
            matches.doubled.append((number_of[row.uuid], row))
        else:
            matches.strays.append(row)
    matches.absent = [
        number
        for number in range(len(entries))
        if number not in matches.whole and number not in matches.altered
    ]
