"""What columns and levels are called: by the user's own labels, or else by ours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ....module_utils._model.result import Cell
from .. import words


def spellings(name: str, value: Any) -> set[str]:
    """The ways in which a user may write a level."""
    return {str(value).casefold(), words.level(name, value).casefold()}


class Labels:
    def __init__(self, given: dict[str, Any]) -> None:
        self._given = {key.casefold(): words.printable(str(text)) for key, text in given.items()}

    def column(self, name: str, cells: Sequence[Cell] = ()) -> tuple[str, str]:
        """Its name and unit. A label replaces the name only, so that no unit or estimate goes unmentioned."""
        usual, unit = words.title(name)
        guess = ("joule" in name or "watts" in name or "energy" in name) and any(
            c["origin"] == "estimated" for c in cells
        )
        return self._given.get(name.casefold(), usual), ", ".join(filter(None, [unit, "estimated" * guess]))

    def heading(self, name: str, cells: Sequence[Cell] = (), log: bool = False) -> str:
        title, unit = self.column(name, cells)
        details = ", ".join(filter(None, [unit, "log scale" * log]))
        return f"{title} ({details})" if details else title

    def noun(self, name: str) -> str:
        """For the middle of a sentence."""
        title = self.column(name)[0]
        return title[0].lower() + title[1:] if title[1:2].islower() else title

    def level(self, name: str, value: Any) -> str:
        return self._own(name, value) or words.level(name, value)

    def levels(self, cell: Cell, names: Iterable[str]) -> str:
        """Each with its column's name, unless it speaks for itself."""
        known = (name for name in names if cell.get(name) is not None)
        return ", ".join(self._own(name, cell[name]) or self._named(cell, name) for name in known)

    def _named(self, cell: Cell, name: str) -> str:
        level, usual = words.level(name, cell[name]), words.label(cell, [name])
        return level if usual == level or name in ("meter", "scope", "origin") else f"{self.noun(name)} {level}"

    def _own(self, name: str, value: Any) -> str | None:
        keys = [prefix + word for prefix in (f"{name.casefold()}=", "") for word in sorted(spellings(name, value))]
        return next((self._given[key] for key in keys if key in self._given), None)
