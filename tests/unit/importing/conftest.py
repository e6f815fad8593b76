import pytest

from support.importing import Desk


@pytest.fixture
def desk(tmp_path):
    folder = tmp_path / "my files [2]"
    folder.mkdir()
    return Desk(folder)
