"""Losses that a team has accepted, each named, with its reason."""

from collections import Counter
from pathlib import Path

from memconform.base.files import MIB, read_json, read_toml
from memconform.base.handwritten import Section, checked

FORMAT = "memconform-accepted-losses"
LARGEST_FILE = 64 * MIB


class _Loss(Section, frozen=True):
    source: str
    reason: str

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("an accepted loss needs a reason")


class _LossFile(Section, frozen=True):
    loss: tuple[_Loss, ...] = ()

    def __post_init__(self) -> None:
        for source, count in Counter(loss.source for loss in self.loss).items():
            if count > 1:
                raise ValueError(f"the source '{source}' is accepted more than once")


def read_accepted(path: Path) -> dict[str, str]:
    """The reason for each accepted source."""
    content = (read_json if path.suffix.lower() == ".json" else read_toml)(path, LARGEST_FILE)
    return {loss.source: loss.reason for loss in checked(path, content, FORMAT, _LossFile).loss}
