import pytest

from tests.memconform.imports.material import RAWS, Audited


@pytest.fixture
def audited(tmp_path):
    return Audited(tmp_path, RAWS)
