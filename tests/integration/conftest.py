import pytest

from support.local_lab import LocalLab


@pytest.fixture
def lab(tmp_path):
    with LocalLab(tmp_path) as made:
        yield made
