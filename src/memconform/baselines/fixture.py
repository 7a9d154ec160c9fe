"""The `corpus_snapshot` fixture. pytest loads this at every start, so it imports nothing until it is used."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import pytest

__all__ = ["corpus_snapshot"]


@pytest.fixture
def corpus_snapshot(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """`assert take_snapshot(file) == corpus_snapshot(file)`, against the files of `memconform snapshot`."""
    try:
        snapshot = request.getfixturevalue("snapshot")
    except pytest.FixtureLookupError:
        pytest.fail("corpus_snapshot needs syrupy: install memconform[pytest]", pytrace=False)
    from memconform.baselines.extension import CorpusExtension, ExactCorpusExtension

    def recorded_for(file: str | PathLike[str], *, exact: bool = False) -> Any:
        extension = ExactCorpusExtension if exact else CorpusExtension
        return snapshot.use_extension(extension)(name=str(Path(file).absolute()))

    return recorded_for
