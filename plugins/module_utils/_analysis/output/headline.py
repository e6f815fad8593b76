"""The few figures that are small enough to pass through an Ansible variable."""

from __future__ import annotations

from ..._model.maps import ModuleResult
from ..._model.result import Document
from .. import columns, metrics


def figures(document: Document) -> ModuleResult:
    efficient = [cell for cell in document["cells"] if cell[metrics.efficiency(cell)] and not metrics.from_memory(cell)]
    efficient.sort(key=metrics.preference)
    rivals = columns.grouped(efficient, lambda cell: (metrics.efficiency(cell), *map(cell.get, metrics.BASIS)))
    best = []
    for (metric, *_basis), cells in rivals.items():
        cell = max(cells, key=lambda cell: metrics.merit_with_tail(cell, metrics.efficiency(cell)))
        names = ["bundle", "node", "disk", *document["factors"], *columns.METER, "n", "confidence"]
        names += [metrics.throughput(cell), "watts", metric, f"{metric}_low", f"{metric}_high", "shared_with"]
        best.append({name: cell[name] for name in names if cell[name] is not None})
    return {
        "counts": document["counts"],
        "best": best,
        "recommendations": document["recommendations"],
        "costs": document["costs"],
        "partial": any(bundle["partial"] for bundle in document["bundles"]),
        "trial": any(bundle["trial"] for bundle in document["bundles"]),
    }
