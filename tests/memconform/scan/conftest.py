import pytest

from tests.support.legacy_service import legacy_service


@pytest.fixture
def service(tmp_path, redis_url):
    """The real collector on a real Redis."""
    with legacy_service(tmp_path / "home", redis_url=redis_url) as running:
        yield running


@pytest.fixture
def full_service(tmp_path, redis_url, postgres_url):
    with legacy_service(tmp_path / "home", redis_url=redis_url, postgres_url=postgres_url) as running:
        yield running
