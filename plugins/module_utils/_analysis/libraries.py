"""numpy, imported so that its absence ends in advice. The slower libraries are imported where they are used."""

from __future__ import annotations

import shlex
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from .._errors import JoulelabError

if TYPE_CHECKING:
    import numpy as np
else:
    try:
        import numpy as np
    except ImportError:
        np = None

__all__ = ["np", "require"]

_FOR_SUMMARY = ("numpy", "pandas", "scipy", "statsmodels")


def require() -> None:
    missing = [name for name in _FOR_SUMMARY if find_spec(name) is None]
    if missing:
        command = shlex.join([sys.executable, "-m", "pip", "install", *_FOR_SUMMARY, "matplotlib"])
        raise JoulelabError(f"The analysis needs {', '.join(missing)}. Install what it needs with: {command}")
