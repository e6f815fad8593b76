"""What each way to the same disk costs, in one table."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._analysis import columns
from ....module_utils._analysis.checks import network, verdict
from ....module_utils._model.network import LOCAL, ROUTE
from ....module_utils._model.result import Cell
from .. import tables, words
from ..results import Results, View

TITLE = "What each protocol costs"
_LIMITS = {network.LINK_LIMIT: "the link", network.CLIENT_LIMIT: "a client's CPU"}
_NOTE = (
    "Medians, with intervals beneath. Only one client's work is held against a local run. "
    "Where the link or a client was the limit, the "
    "server could do more than its row shows."
)


def table(results: Results) -> tables.ReportTable | None:
    view = next((view for view in results.views if view.leading and len(columns.by(view.cells, ROUTE)) > 1), None)
    rows = list(_rows(results, view)) if view else []
    return tables.ReportTable(TITLE, _NOTE, rows) if rows else None


def _rows(results: Results, view: View) -> Iterator[tables.TableRow]:
    names = [name for name in results.dimensions if name not in ROUTE]
    routes = [name for name in ROUTE if name == "via" or len({cell.get(name) for cell in view.cells} - {None}) > 1]
    ratios = {(each["a"], each["b"]): each for each in results.document["comparisons"] if each["factor"] == "via"}
    for group in columns.by(view.cells, names):
        local = next((cell for cell in group if cell.get("via") == LOCAL), None)
        for cell in sorted(group, key=lambda cell: (cell is not local, -(columns.number(cell, view.metric) or 0))):
            row = tables.levels([*names, *routes], cell)
            row.update({words.heading(m, cell): tables.median(cell, m) for m in (view.speed, "watts", view.metric)})
            row["Efficiency against local"] = tables.figure(None)
            if local and (found := ratios.get((cell["cell"], local["cell"]))):
                row["Efficiency against local"] = _percent(found["ratio"], found["low"], found["high"])
            elif local and (found := ratios.get((local["cell"], cell["cell"]))):
                ends = (1 / end if end else None for end in (found["high"], found["low"]))
                row["Efficiency against local"] = _percent(1 / found["ratio"], *ends)
            row["Limited by"] = _limit(cell)
            yield row


def _percent(ratio: float, low: float | None = None, high: float | None = None) -> tables.Number:
    return tables.figure(100 * ratio, low and 100 * low, high and 100 * high, "%")


def _limit(cell: Cell) -> str:
    return ", ".join(_LIMITS[kind] for kind in verdict.kinds(cell["reasons"]) if kind in _LIMITS)
