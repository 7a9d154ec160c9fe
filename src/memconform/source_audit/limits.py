"""The legacy service's caps, and our own limits on input."""

from dataclasses import dataclass, fields

from memconform.base.files import MIB

MAX_LINE_BYTES = 64 * MIB
MAX_ROWS_BYTES = 256 * MIB  # of one source's preview, or of its vector rows, in a list
MAX_FILE_BYTES = 4096 * MIB  # of a file that is read whole: a list, STATE, or a run's evidence


@dataclass(frozen=True, slots=True)
class LegacyLimits:
    """Where the legacy service cut a preview row, trimmed the list (0: never), and cut a vector row."""

    preview_chars: int = 500
    preview_entries: int = 500
    vector_chars: int = 1000

    def __post_init__(self) -> None:
        for field in fields(self):
            cap = getattr(self, field.name)
            least = 0 if field.name == "preview_entries" else 1
            if type(cap) is not int or cap < least:
                wanted = "a positive integer" if least else "a positive integer, or 0 for no limit"
                raise ValueError(f"{field.name} must be {wanted}, got {cap!r}")

    def may_have_trimmed(self, rows: int) -> bool:
        return 0 < self.preview_entries <= rows
