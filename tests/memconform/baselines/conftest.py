import shutil

import pytest

from memconform.gate.bundled import demo_corpus


@pytest.fixture
def corpus(tmp_path):
    """A copy of the demo corpus, with its baselines."""
    return shutil.copytree(demo_corpus(), tmp_path / "corpus")
