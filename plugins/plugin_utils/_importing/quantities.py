"""A description's quantities: a constant, or a column with `map`, `offset` and `scale`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.meter import OVERFLOW
from . import numbers, stated_units
from .table import Table, folded


def columns(quantities: Iterable[Any]) -> list[str]:
    return [str(quantity["column"]) for quantity in quantities if isinstance(quantity, dict)]


def label(cell: str) -> Any:
    """A cell as a factor's level: 4, 4.0 and "4" are one level, and invisible padding makes no other."""
    cell = " ".join(cell.replace("\0", " ").split())
    if folded(cell) in ("true", "false"):
        return folded(cell) == "true"
    if re.fullmatch(r"-?(0|[1-9]\d{0,300})(\.\d+)?", cell):
        return int(float(cell)) if float(cell).is_integer() else float(cell)
    return cell


def labels(table: Table, quantity: Any) -> list[Any]:
    """Each row's name or level. A cell that `map` does not list stays as it is."""
    if not isinstance(quantity, dict):
        return [quantity] * len(table.lines)
    if "scale" in quantity or "offset" in quantity:
        return [label(repr(value)) for value in amounts(table, "", quantity, None).tolist()]
    cells = table.cells[table.index(quantity["column"])]
    mapping = {folded(label(str(key))): value for key, value in quantity.get("map", {}).items()}
    meaning = {cell: mapping.get(folded(label(cell)), label(cell)) for cell in set(cells)}
    return [meaning[cell] for cell in cells]


def amounts(table: Table, kind: str, quantity: Any, decimal: str | None) -> np.ndarray:
    """Each row's value in the base unit of `kind`. With `scale`, the description has the last word on the unit."""
    if not isinstance(quantity, dict):
        return np.full(len(table.lines), float(quantity))
    index = table.index(quantity["column"])
    if "map" in quantity:
        mapping = {folded(key): str(value) for key, value in quantity["map"].items()}
        table.cells[index] = [mapping.get(folded(cell), cell) for cell in table.cells[index]]
    readings, units = numbers.read(table, index, decimal)
    if "scale" in quantity and len(units) > 1:
        raise JoulelabError(
            f"{table.path}: column {table.header[index]!r} mixes {' and '.join(units)}, which no one `scale` fits. "
            "Leave `scale` out."
        )
    factors = quantity["scale"] if "scale" in quantity else _factors(table, index, kind, units)
    return np.where(abs(readings) >= OVERFLOW, OVERFLOW, (readings + quantity.get("offset", 0)) * factors)


def scale(table: Table, kind: str, quantity: dict[str, Any], decimal: str | None) -> float:
    """What one of the column's own units is in the base unit of `kind`."""
    index = table.index(quantity["column"])
    return quantity.get("scale") or float(_factors(table, index, kind, numbers.read(table, index, decimal)[1])[0])


def _factors(table: Table, index: int, kind: str, units: dict[str, np.ndarray]) -> np.ndarray:
    def factor(unit: str) -> float:
        found = stated_units.factor(kind, unit)
        if found is None:
            raise JoulelabError(
                f"{table.path}: column {table.header[index]!r} is in {unit!r}, which is no known unit of {kind}. "
                f"Choose another column, or give the `scale` that turns it into {kind}."
            )
        return found

    unit = stated_units.of_column(table, index, kind)
    factors = np.full(len(table.lines), factor(unit) if unit else 1.0)
    for column in () if unit else table.unit_columns()[:1]:
        # A column of units serves one column of values, so a unit of another kind is not this one's.
        cells = np.array(table.cells[column], dtype=object)
        units = {cell: cells == cell for cell in set(cells) if stated_units.factor(kind, cell)} | units
    for unit, rows in units.items():
        factors[rows] = factor(unit)
    return factors
