"""Whether the store after is set up as the one before: its vectors' names and dimensions, and its expiry."""

from collections.abc import Iterator

from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.mapping import BEFORE
from memconform.parity.questions import Question, to_ignore
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.vector_summary import VectorSummary, is_one_kind
from memconform.stores.source import SearchSettings

EXPIRY, NAMES, DIMENSIONS = "default-expiry", "vector.names", "vector.dimensions"
EMBEDDER = "embedder"
_EMBEDDERS = {"own": "its own embedding function", "default": "the default one", "none": "none"}  # best first
_WORDS = {EXPIRY: "default expiry", NAMES: "vector names", DIMENSIONS: "dimensions"}


class SettingsCheck(Check):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._old, self._new = (source.search_settings for source in comparison.sources)

    def objections(self) -> Iterator[str]:
        old, new = self._old, self._new
        if old and new and old.expiry != new.expiry and not self.comparison.ignores(EXPIRY):
            yield (
                f"the default expiry changed: a new row expired {old.expiry or 'never'}, and now expires "
                f"{new.expiry or 'never'}. If that is meant, give --after-ignore {EXPIRY}"
            )

    def questions(self) -> Iterator[Question]:
        for name, text in self._doubts():
            if not self.comparison.ignores(name):
                yield Question(text, to_ignore("after", name))

    def coverage(self) -> Lines:
        before, ignored = self.comparison.sources[BEFORE], list(filter(self.comparison.ignores, _WORDS))
        if isinstance(before, StoreSnapshot) and before.predates_settings:
            yield "the search settings", "the snapshot is of version 1, which lacks them"
        elif bool(self._old) != bool(self._new):
            yield "the search settings", f"the {'new' if self._old else 'old'} store does not show them"
        elif self._old and len(ignored) < len(_WORDS):
            yield f"the stores' settings: {', '.join(_WORDS[name] for name in _WORDS if name not in ignored)}"
        if self.comparison.ignores(EMBEDDER):
            yield "the embedding function", "you ignored it"
        if self._old or self._new:
            yield from ((f"the {_WORDS[name]}", "you ignored it") for name in ignored)

    def _doubts(self) -> Iterator[tuple[str, str]]:
        old, new = self._old, self._new
        if new and new.expiry and not old:
            yield EXPIRY, f"A new row now expires {new.expiry}. Did it before? If not, memories will vanish."
        if old and old.expiry and not new:
            yield (
                EXPIRY,
                f"A new row expired {old.expiry}. Does it still? If not, memories will never expire.",
            )
        was_by, now_by = (settings and settings.embedder for settings in (old, new))
        if was_by and now_by and [*_EMBEDDERS].index(now_by) > [*_EMBEDDERS].index(was_by):
            had = "the default embedding function" if was_by == "default" else _EMBEDDERS[was_by]
            yield (
                EMBEDDER,
                f"The old store had {had}, and the new store has {_EMBEDDERS[now_by]}. Does the application "
                "embed its queries itself? If not, a search by text fails or finds other rows.",
            )
        if not (old and new and old.vectors and new.vectors):
            return
        # Each kind of store has its own names, so between two kinds only their number can be compared.
        if len(old.vectors) != len(new.vectors) or (
            is_one_kind(self.comparison) and _names(old) != _names(new)
        ):
            yield (
                NAMES,
                f"The vectors were {_names(old)}, and are {_names(new)}. Does the application know? "
                "If not, a search by an old name fails or finds nothing.",
            )
        sizes = [[vector.dimensions or 0 for vector in settings.vectors] for settings in (old, new)]
        was, now = map(sum, sizes)
        if all(map(all, sizes)) and was != now and not VectorSummary(self.comparison).are_new:
            yield (
                DIMENSIONS,
                f"The new store is set to {now} dimensions, and the old one to {was}, but the rows were not "
                "embedded again. Is that meant? If not, new rows will not match the old ones.",
            )


def _names(settings: SearchSettings) -> str:
    return ", ".join(
        f"`{vector.name}`" if vector.name else "one without a name" for vector in settings.vectors
    )
