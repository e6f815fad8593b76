import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    path = os.environ.get("JOULELAB_REFERENCE_DATA")
    if not path or not Path(path).is_dir():
        pytest.skip("JOULELAB_REFERENCE_DATA does not name the folder of public reference data")
    return Path(path).resolve()


@pytest.fixture(scope="session")
def python38():
    """The oldest Python that nodes may have."""
    found = [*Path.home().glob(".pyenv/versions/3.8.*/bin/python3.8"), *filter(None, [shutil.which("python3.8")])]
    if not found:
        pytest.skip("Python 3.8 is not installed")
    return str(found[0])
