"""Defects in comparing the legacy stores with a raw transcript."""

from difflib import SequenceMatcher

from tests.broken import defect
from tests.broken.audit_base import Audit
from tests.conformant.measuring import DEFAULT_LIMITS


def _keys(pairs):
    return [uuid or ("content", content) for uuid, content in pairs]


@defect("audit.missing-ranges-exact", "strict")
class AlignsGreedily(Audit):
    """Gives each row the next entry that fits, even if that strands the rows after it."""

    def align(self, rows, entries):
        pairs, keys, start = [], _keys(entries), 0
        for row, key in enumerate(_keys(rows)):
            if key in keys[start:]:
                start = keys.index(key, start) + 1
                pairs.append((row, start - 1))
        return pairs


@defect("audit.missing-ranges-exact", "strict")
class AlignsWithTheFirstOccurrence(Audit):
    """Looks rows up in a dictionary, so that a line appended again is a gap."""

    def align(self, rows, entries):
        keys = _keys(entries)
        return [(row, keys.index(key)) for row, key in enumerate(_keys(rows)) if key in keys]


@defect("audit.missing-ranges-exact", "strict")
class AlignsWithDifflib(Audit):
    """Uses `difflib`, which prefers long blocks to the most rows."""

    def align(self, rows, entries):
        blocks = SequenceMatcher(None, _keys(rows), _keys(entries)).get_matching_blocks()
        return [(row + n, at + n) for row, at, size in blocks for n in range(size)]


@defect("audit.missing-ranges-exact", "strict")
class AlignsByContent(Audit):
    """Ignores uuids, so that a rewritten message is a gap."""

    def align(self, rows, entries):
        return super().align([("", content) for _, content in rows], entries)


@defect("audit.missing-ranges-exact", "strict")
class AlignsOnlyByUuid(Audit):
    """Lets a row without a uuid stand for any entry without one."""

    def align(self, rows, entries):
        return super().align(*([(uuid or "none", text) for uuid, text in side] for side in (rows, entries)))


@defect("audit.missing-ranges-exact")
class EndsRangesExclusively(Audit):
    """Gives half-open ranges."""

    def preview_block(self, seen, entries, limits):
        block = super().preview_block(seen, entries, limits)
        return block | {"missing_ranges": [gap | {"end": gap["end"] + 1} for gap in block["missing_ranges"]]}


@defect("audit.missing-ranges-exact")
class ListsEachMissingEntry(Audit):
    """Does not join neighbours into one range."""

    def preview_block(self, seen, entries, limits):
        block = super().preview_block(seen, entries, limits)
        gaps = block["missing_ranges"]
        singles = [gap | {"start": n, "end": n} for gap in gaps for n in range(gap["start"], gap["end"] + 1)]
        return block | {"missing_ranges": singles}


@defect("audit.missing-ranges-exact")
class CallsEveryHeadTrimmed(Audit):
    """Blames the entry cap for a missing head, though the preview is under it."""

    head_gap = "trimmed_head"


@defect("audit.missing-ranges-exact")
class TrimsOneEntryEarly(Audit):
    """Takes a preview one under the default entry cap for a full one."""

    def cause(self, at, entry, pairs, seen, limits):
        cap = 499 if limits["preview_entries"] == 500 else limits["preview_entries"]
        return super().cause(at, entry, pairs, seen, limits | {"preview_entries": cap})


@defect("audit.missing-ranges-exact", "strict")
class NamesAHeadGapItsOwnWay(Audit):
    """Invents a cause for a missing head under the cap, which only core allows."""

    head_gap = "head_gap"


@defect("audit.missing-ranges-exact", "strict")
class CallsEveryTailUncollected(Audit):
    """Ignores collected_bytes, and so excuses a last line that the collector skipped."""

    def was_collected(self, entry, seen):
        return False


@defect("audit.missing-ranges-exact", "strict")
class CountsOffsetsInCharacters(Audit):
    """Compares collected_bytes with an offset in characters."""

    def was_collected(self, entry, seen):
        characters = len(seen["raw"][: entry.line_end].decode(errors="replace"))
        return characters <= seen.get("collected_bytes", -1)


@defect("audit.missing-ranges-exact", "strict")
class NeverSaysUnplaced(Audit):
    """Calls entries a gap when no row aligns at all."""

    def cause(self, at, entry, pairs, seen, limits):
        return super().cause(at, entry, pairs, seen, limits).replace("unplaced", "incremental_offset_gap")


@defect("audit.capped-and-diverged-counted")
class CappedAtTheCap(Audit):
    """Calls a text of exactly the cap capped."""

    def is_capped(self, entry, cap):
        return len(entry.content) >= cap


@defect("audit.capped-and-diverged-counted")
class MeasuresTextInUtf16(Audit):
    """Measures a text as JavaScript does."""

    def is_capped(self, entry, cap):
        return len(entry.content.encode("utf-16-le", "surrogatepass")) > 2 * cap


@defect("audit.capped-and-diverged-counted")
class IgnoresTheGivenCaps(Audit):
    """Measures every preview at the default text cap."""

    def preview_block(self, seen, entries, limits):
        return super().preview_block(
            seen, entries, limits | {"preview_chars": DEFAULT_LIMITS["preview_chars"]}
        )


@defect("audit.capped-and-diverged-counted")
class StripsTexts(Audit):
    """Strips an entry's text, so that a faithful row seems to have diverged."""

    def text_and_tools(self, line):
        text, tools = super().text_and_tools(line)
        return text.strip() or text, tools


@defect("audit.capped-and-diverged-counted")
class JoinsStringListsBySpaces(Audit):
    """Does not know that a list of single characters is one word."""

    def text_and_tools(self, line):
        text, tools = super().text_and_tools(line)
        content = line["message"]["content"] if text and line["type"] == "user" else None
        is_strings = isinstance(content, list) and isinstance(content[0], str)
        return " ".join(content) if is_strings else text, tools


@defect("audit.vectors-matched", "strict")
class ComparesVectorsWithUncutText(Audit):
    """Forgets that chunks were built from the cut preview."""

    def vector_cuts(self, limits):
        return (None,)


@defect("audit.vectors-matched", "strict")
class ComparesVectorsOnlyWithCutText(Audit):
    """Forgets that chunks were built from the file while Redis was down."""

    def vector_cuts(self, limits):
        return (limits["preview_chars"],)


@defect("audit.vectors-matched", "strict")
class MatchesARepeatedPromptToItsFirst(Audit):
    """Takes the first matching turn, even where the row's own matches."""

    def turn_taken(self, row, matches):
        return min(matches)


@defect("audit.vectors-matched", "strict")
class MatchesTheNearestTurn(Audit):
    """Takes the matching turn nearest to chunk_idx, and not the first."""

    def turn_taken(self, row, matches):
        return min(matches, key=lambda turn: abs(turn - row["chunk_idx"]))


@defect("audit.vectors-matched")
class IgnoresTimestamps(Audit):
    """Matches vector rows by text alone."""

    def timestamps_agree(self, one, other):
        return True


@defect("audit.vectors-matched")
class DemandsTimestamps(Audit):
    """Calls a vector row without a timestamp an orphan."""

    def timestamps_agree(self, one, other):
        return one == other


@defect("audit.vectors-matched")
class CountsRowsForTurnsCovered(Audit):
    """Assumes that no two vector rows take one turn."""

    def vectors_block(self, rows, entries, limits):
        block = super().vectors_block(rows, entries, limits)
        return block | {"turns_without_vector": len(self.turns(entries)) - len(rows) + block["orphans"]}


@defect("audit.vectors-matched")
class LeavesToolsOutOfTurns(Audit):
    """Builds a turn's text without its "Tools used" line."""

    def turn_part(self, entry, cap):
        return super().turn_part(entry._replace(tools=[]), cap)


class _Overlooks(Audit):
    overlooked = ()

    def defects(self, raw, evidence):
        return [name for name in super().defects(raw, evidence) if name not in self.overlooked]


@defect("audit.no-lossy-certification", "strict")
class CertifiesATornFile(_Overlooks):
    """Counts unparsed lines, but takes them for no evidence."""

    overlooked = ("unparsed",)


@defect("audit.no-lossy-certification", "strict")
class CertifiesAnEmptyFileBesideAPreview(Audit):
    """Skips the comparison when the raw has no entries."""

    def explains(self, raw, rows):
        return not raw["entries"] or super().explains(raw, rows)


@defect("audit.no-lossy-certification", "strict")
class CertifiesABlankedMessage(Audit):
    """Is content when every row aligns, even if one has diverged."""

    def explains(self, raw, rows):
        return len(self.align(rows, raw["cut"])) == len(rows)


@defect("audit.damaged-raw-is-lossy", "strict")
class AllowsAChunkAtTheTurnCount(Audit):
    """Takes only a chunk_idx above the number of turns for evidence."""

    def defects(self, raw, evidence):
        return super().defects(raw | {"turns": raw["turns"] + 1}, evidence)


@defect("audit.damaged-raw-is-lossy", "strict")
class ForgivesOneMissingByte(Audit):
    """Lets a raw be one byte shorter than collected_bytes."""

    def evidence(self, seen):
        return super().evidence(seen) | {"bytes": seen.get("collected_bytes", 0) - 1}


@defect("audit.damaged-raw-is-lossy", "strict")
class TakesOrphansForDamage(Audit):
    """Calls an intact raw lossy because a trim left an orphan."""

    def audit_source(self, observation, limits):
        found = super().audit_source(observation, limits)
        is_accused = (found["vectors"] or {}).get("orphans")
        return found | {"confidence": "lossy", "defects": ["orphans"]} if is_accused else found


@defect("audit.damaged-raw-is-lossy", "strict")
class GivesNoDefects(Audit):
    """Says `lossy` without saying why."""

    def audit_source(self, observation, limits):
        return super().audit_source(observation, limits) | {"defects": []}
