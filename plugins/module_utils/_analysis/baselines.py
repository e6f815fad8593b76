"""Idle power, and which baselines hold for a run."""

from __future__ import annotations

from statistics import median

from .columns import Row, grouped


class Baselines:
    def __init__(self, rows: list[Row]) -> None:
        usable = [row for row in rows if row["verdict"] != "invalid" and row["watts"] is not None]
        self._by_meter = grouped(usable, lambda row: (row["bundle"], row["node"], row["meter"]))

    def matching(self, run: Row) -> list[Row]:
        return [
            row
            for row in self._by_meter.get((run["bundle"], run["node"], run["meter"]), [])
            if row["disk"] in (None, run["disk"]) and all(run.get(key) == row["factors"][key] for key in row["factors"])
        ]

    def subtract(self, run: Row) -> None:
        """Fill in the run's figures net of idle."""
        rows = self.matching(run)
        if not rows or run["watts"] is None or run["verdict"] == "invalid":
            return
        levels = [row["watts"] for row in rows]
        run["idle_watts"] = median(levels)
        run["noise_watts"] = max(median(row["noise_watts"] for row in rows), (max(levels) - min(levels)) / 2)
        run["net_watts"] = run["watts"] - run["idle_watts"]
        run["net_joules"] = run["net_watts"] * run["window_seconds"]
        run["net_uncertain"] = run["net_watts"] <= max(run["noise_watts"], run["resolution_watts"] or 0.0)
        if run["net_joules"] > 0:
            if run["bytes"] is not None:
                run["net_mb_per_joule"] = run["bytes"] / 1e6 / run["net_joules"]
            if run["operations"] is not None:
                run["net_operations_per_joule"] = run["operations"] / run["net_joules"]
