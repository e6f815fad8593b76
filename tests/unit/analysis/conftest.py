import pytest

from support.bundles import Builder


@pytest.fixture
def build(tmp_path):
    return Builder(tmp_path / "bundle")
