"""A summary as the report reads it."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from ...module_utils._analysis import columns, metrics
from ...module_utils._analysis.advice import tuned
from ...module_utils._bundle.bundle import Bundle
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.experiment import Goal
from ...module_utils._model.maps import Columns
from ...module_utils._model.network import CLIENT_OF
from ...module_utils._model.result import Cell, Document
from ...module_utils._system import files
from . import words


def read_summary(directory: Path) -> Document:
    path = directory / "summary.json"
    try:
        document: Document = files.read_json(path)
    except (OSError, ValueError):
        raise JoulelabError(f"{path} is missing or damaged. Run summarize.yml to make it again.") from None
    if not isinstance(document, dict) or not document.keys() >= Document.__required_keys__:
        raise JoulelabError(f"{path} is from an earlier release, or damaged. Run summarize.yml to make it again.")
    return document


@dataclass
class View:
    """Cells that may be ranked together: one kind of meter, one unit of work."""

    cells: list[Cell]
    metric: str  # what decides between them
    speed: str
    leading: bool  # it has cells that no better meter saw

    @property
    def title(self) -> str:
        return words.basis(self.cells[0])

    @property
    def ranked(self) -> list[Cell]:
        return sorted(self.cells, key=lambda cell: -metrics.merit_with_tail(cell, self.metric))

    @property
    def shown(self) -> list[str]:
        """Throughput, power, energy and efficiency, as far as they are known."""
        amounts_differ = any(len({cell.get(name) for cell in self.cells}) > 1 for name in columns.AMOUNTS)
        energy = "joules_per_mb" if amounts_differ and self.metric == "mb_per_joule" else "joules"
        names = dict.fromkeys([self.speed, "watts", energy, self.metric])
        return [name for name in names if any(cell[name] for cell in self.cells)]


@dataclass
class Results:
    document: Document
    runs: list[dict[str, str]]
    bundles: list[Bundle]

    @classmethod
    def load(cls, directory: Path, bundles: list[Path]) -> Results:
        document = read_summary(directory)
        try:
            with (directory / "runs.csv").open(newline="", encoding="utf-8") as stream:
                runs = list(csv.DictReader(stream))
        except (FileNotFoundError, ValueError):
            raise JoulelabError(f"{directory} has no readable runs.csv. Run summarize.yml to make one.") from None
        if len(bundles) != len(document["bundles"]):
            raise JoulelabError(f"{directory} summarizes {len(document['bundles'])} bundles. Name each under bundles.")
        results = cls(document, runs, [Bundle.open(path) for path in bundles])
        results._drop_unasked()
        return results

    def _drop_unasked(self) -> None:
        """Keeps a year only with a goal or where the subject is idle, and a replacement only where it is asked for."""
        document, working = self.document, {cell["bundle"] for cell in self.document["cells"]}
        yearly = {row["bundle"] for row in document["rests"] if row["planned"]}
        for source, bundle in zip(document["bundles"], self.bundles, strict=True):
            has_goal = source["goal"] is not None or "goal" in bundle.manifest.get("experiment", {})
            yearly |= {source["id"]} if has_goal or source["id"] not in working else set()
        # Those with no baselines are of watches, which have their own entries.
        document["costs"] = [cost for cost in document["costs"] if cost["baselines"] and cost["bundle"] in yearly]
        for change in document["changes"]:
            if yearly.isdisjoint(side["bundle"] for side in (change["before"], change["after"])):
                change["kwh_per_year"] = None
        if not any(bundle.manifest.get("experiment", {}).get("replacement") for bundle in self.bundles):
            document["replacements"] = [entry for entry in document["replacements"] if entry.get("asked")]

    def bundle(self, name: str) -> Bundle:
        return self.bundles[[source["id"] for source in self.document["bundles"]].index(name)]

    @cached_property
    def runs_by_cell(self) -> dict[int, list[dict[str, str]]]:
        return columns.grouped(self.runs, lambda run: int(run["cell"]))

    @property
    def names(self) -> list[str]:
        """The bundles, as their user calls them."""
        if len(self.bundles) == 1:
            return [self.bundles[0].path.name]
        return [source["id"] for source in self.document["bundles"]]

    @property
    def title(self) -> str:
        if len(self.bundles) == 1:
            return str(self.document["bundles"][0]["name"] or self.names[0])
        return f"{words.listed(self.names[1:])} against {self.names[0]}"

    @property
    def extent(self) -> str:
        counts, idle = self.document["counts"], {(row["bundle"], row["run"]) for row in self.document["baselines"]}
        if (watches := self.document["watches"]) and not idle and not counts["runs"]:
            lengths = words.extremes((entry["seconds"] for entry in watches), words.duration)
            nodes = words.listed(dict.fromkeys(entry["node"] for entry in watches), 3)
            return f"{nodes}, recorded for {lengths}" + " each time" * (len(self.bundles) > 1)
        if idle and not counts["runs"]:
            return words.count(len(idle), "idle baseline")
        return words.count(counts["runs"], "run") + f" in {words.count(counts['cells'], 'cell')}" * (not self.for_owner)

    @property
    def for_owner(self) -> bool:
        """Whether the question is what a machine costs or what to change, and not how cells compare."""
        goals = (source["goal"] for source in self.document["bundles"])
        return any(goal is not None for goal in goals) or bool(self.document["watches"])

    def goal(self, bundle: str) -> Goal:
        return next(source["goal"] for source in self.document["bundles"] if source["id"] == bundle) or Goal()

    def place(self, row: Columns) -> str:
        """A node, with its bundle if there are several."""
        node = words.level("node", row["node"])
        return node if len(self.bundles) == 1 else f"{node} in {words.level('bundle', row['bundle'])}"

    @property
    def cells(self) -> list[Cell]:
        judged = [cell for cell in self.document["cells"] if not cell.get(CLIENT_OF)]
        return tuned.confirming(judged) or judged

    def cell(self, number: int) -> Cell:
        return self.document["cells"][number]

    @cached_property
    def identity(self) -> list[str]:
        """Every column that can tell cells apart, in the order in which labels name them."""
        # The settings that matter most come first, and so get the colours and panels of a crowded figure.
        mattering = [effect["setting"] for effect in self.document["effects"]]
        last = [*dict.fromkeys([*mattering, *self.settings]), *self.document["descriptions"], "load_percent"]
        work = [name for name in self.document["factors"] if name not in ("workload", *last)]
        work.sort(key=lambda name: name != "via")  # it alone tells a local run from the others
        return ["node", "disk", "workload", *work, *last, "bundle"]

    @property
    def settings(self) -> list[str]:
        return self.document["settings"]

    def distinguishing(self, cells: list[Cell], given: tuple[str, ...] = ()) -> list[str]:
        """The columns needed, beyond those given, to tell these cells apart."""
        chosen, count = list(given), len(columns.by(cells, [*given, *metrics.BASIS]))
        for name in (*self.identity, "meter"):
            finer = len(columns.by(cells, [*chosen, name, *metrics.BASIS]))
            if finer > count:
                chosen.append(name)
                count = finer
        return chosen[len(given) :]

    @cached_property
    def dimensions(self) -> list[str]:
        """The columns that a label names."""
        one_each = [group[0] for group in columns.by(self.cells, self.identity)]
        found = self.distinguishing([cast(Cell, {**cell, **dict.fromkeys(metrics.BASIS)}) for cell in one_each])
        twins = len(columns.by(self.cells, [*self.identity, *metrics.BASIS])) < len(self.cells)
        return (found or ["node", "disk", "workload", "rw", "bs_bytes"]) + (["meter"] if twins else [])

    def label(self, cell: Cell, without: tuple[str, ...] = ()) -> str:
        return words.label(cell, [name for name in self.dimensions if name not in without])

    @cached_property
    def views(self) -> list[View]:
        usable = sorted((cell for cell in self.cells if cell["n"]), key=metrics.preference)
        # An idle level has no unit of work of its own, and goes with the levels above it.
        with_bytes = {cell.get("workload") for cell in usable if cell["mb_per_s"]}

        def unit(cell: Cell) -> str | None:
            if cell.get("load_percent") == 0 and cell["meter"]:
                return "mb_per_joule" if cell.get("workload") in with_bytes else "operations_per_joule"
            return metrics.leading(cell)

        views = []
        covered: set[tuple[object, ...]] = set()
        for key, cells in columns.grouped(usable, lambda cell: (unit(cell), *map(cell.get, metrics.BASIS))).items():
            if key[0]:
                combinations = {tuple(map(cell.get, self.identity)) for cell in cells}
                speed = {"mb": "mb_per_s", "op": "operations_per_s"}.get(key[0][:2], "seconds")
                views.append(View(cells, key[0], speed, not combinations <= covered))
                covered |= combinations
        return views
