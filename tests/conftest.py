import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    path = os.environ.get("JOULELAB_REFERENCE_DATA")
    if not path or not Path(path).is_dir():
        pytest.skip("JOULELAB_REFERENCE_DATA does not name the folder of public reference data")
    return Path(path).resolve()
