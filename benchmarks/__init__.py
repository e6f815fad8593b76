"""Each benchmark is a module whose measure() yields results."""

from typing import NamedTuple


class Result(NamedTuple):
    what: str
    figure: str
    goal: str
    met: bool
