"""The syrupy extension that reads and writes a corpus's own baseline files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.single_file import SingleFileSnapshotExtension

from memconform.base.files import make_folder, write_atomically
from memconform.baselines.differences import Difference, differences
from memconform.baselines.layout import baseline_path
from memconform.baselines.stored import Baseline, baseline_from_json, read_baseline


class CorpusExtension(SingleFileSnapshotExtension):
    """An assertion's name is the path of the corpus file, which decides where its baseline is."""

    exact = False

    @classmethod
    def get_location(cls, *, test_location: Any, index: int | str) -> str:
        return str(baseline_path(Path(str(index))))

    @classmethod
    def get_snapshot_name(cls, *, test_location: Any, index: int | str = 0) -> str:
        return f"{test_location.snapshot_name}[{Path(str(index)).name}]"

    @classmethod
    def matches_test_location(cls, *, test_location: Any, snapshot_location: str) -> bool:
        return True  # the file lies beside the corpus, wherever the test is

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        """None, since syrupy deletes those that no test used, and the command line may be their user."""
        return SnapshotCollections()

    def serialize(self, data: Any, **_: Any) -> str:
        if not isinstance(data, Baseline):
            raise TypeError("corpus_snapshot is compared with the result of take_snapshot()")
        return data.dumps()

    def read_snapshot_data_from_location(self, *, snapshot_location: str, **_: Any) -> str | None:
        path = Path(snapshot_location)
        return read_baseline(path).dumps() if path.exists() else None

    @classmethod
    def write_snapshot(cls, *, snapshot_location: str, **others: Any) -> None:
        make_folder(Path(snapshot_location).parent, private=True)  # syrupy would make it readable by all
        super().write_snapshot(snapshot_location=snapshot_location, **others)

    @classmethod
    def write_snapshot_collection(cls, *, snapshot_collection: SnapshotCollection, **_: Any) -> None:
        [snapshot] = snapshot_collection
        write_atomically(Path(snapshot_collection.location), str(snapshot.data).encode(), private=True)

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        return not self._differences(snapshot_data, serialized_data)

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        if not snapshot_data:
            yield "Record it with --snapshot-update, or with `memconform snapshot record`."
            return
        for difference in self._differences(snapshot_data, serialized_data):
            yield from difference.lines()

    def _differences(self, recorded: str, now: str) -> list[Difference]:
        before, after = (baseline_from_json(json.loads(text), "the snapshot") for text in (recorded, now))
        return list(differences(after.family, before, after, exact=self.exact))


class ExactCorpusExtension(CorpusExtension):
    exact = True
