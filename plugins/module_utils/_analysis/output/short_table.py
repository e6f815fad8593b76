"""summary-short.csv: the columns that most readers want, with the digits that a meter has."""

from __future__ import annotations

from typing import cast

from ..._model.result import Document, Row
from .. import columns, metrics
from ..advice import tuned

_DIGITS = 4


def of(document: Document) -> tuple[list[Row], list[str]]:
    """The rows and the columns. With no cells, it has each setting's idle power."""
    cells = tuned.confirming(document["cells"]) or document["cells"]
    if not cells:
        return _of_costs(document)
    factors = [name for name in document["factors"] if name not in document["descriptions"]]
    apart = ["bundle"] * (len(document["bundles"]) > 1) + ["node", "disk"]
    for name in sorted(factors, key=lambda name: name != "workload"):
        if len(columns.by(cells, [*apart, name])) > len(columns.by(cells, apart)):
            apart.append(name)
    units = list(dict.fromkeys((metrics.throughput(cell), metrics.efficiency(cell)) for cell in cells if cell["n"]))
    figures = [*(speed for speed, _efficiency in units), "watts", "idle_watts"]
    figures += [efficiency + end for _speed, efficiency in units for end in ("", "_low", "_high")] + ["confidence"]
    about = [*columns.METER, *["shared_with"] * any(cell["shared_with"] for cell in cells), "n"]
    rows = [cast(Row, {**cell, **{name: _short(cell[name]) for name in figures}}) for cell in cells]
    return rows, [*apart, *about, *figures, "verdict"]


def _of_costs(document: Document) -> tuple[list[Row], list[str]]:
    amounts = ("idle_watts", "kwh_per_year", "money_per_year")
    ends = {"": "value", "_low": "low", "_high": "high"}
    rows = [
        cast(Row, {**cost, **{n + end: _short((cost[n] or {}).get(key)) for n in amounts for end, key in ends.items()}})
        for cost in document["costs"]
    ]
    names = ["bundle", "node", "disk", "setting", *columns.METER, "baselines"]
    return rows, [*names, *(name + end for name in amounts for end in ends)]


def _short(value: float | None) -> float | None:
    if value is None:
        return None
    short = float(f"{value:.{_DIGITS}g}")
    return int(short) if short.is_integer() else short
