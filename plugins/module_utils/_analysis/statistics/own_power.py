"""A node that takes turns under a shared meter, less the idle power that the other nodes' own meters show."""

from __future__ import annotations

from statistics import median
from typing import Any, cast

from ..._model.result import Baseline, RunRow
from ..columns import grouped
from ..knobs import Knobs

_KIND = ("bundle", "scope", "origin", "apparent")
_PER_JOULE = ("mb_per_joule", "operations_per_joule", "tail_percent", "sampling_error_percent")
_WITH_JOULES = ("watts", "joules", "joules_per_mb", "energy_delay_js")


def rows(runs: list[RunRow], idle: list[Baseline], knobs: dict[str, Knobs]) -> list[RunRow]:
    """A further row for each such run, under a meter named like "plug less pc". It has no figures net of idle."""
    usable = (row for row in idle if row["watts"] and row["verdict"] != "invalid" and not row["shared_with"])
    # A node waits for its turn as it was found.
    as_found = (row for row in usable if not knobs[row["bundle"]].changed(row["factors"], row["node"], row["disk"]))
    own = grouped(as_found, _key)
    found = []
    for run in runs:
        if not run["shared_with"] or run["verdict"] == "invalid" or run["apparent"] or _key(run) in own:
            continue
        others = [own.get(_key({**run, "node": node}), []) for node in run["shared_with"].split("+")]
        if all(others):
            levels = [[row["watts"] for row in baselines] for baselines in others]
            watts = sum(map(median, levels))
            error = sum(
                median(level) * baselines[0]["accuracy_percent"] / 100 + max(level) - min(level)
                for level, baselines in zip(levels, others)
            )
            found += [_less(run, watts, error)] if run["watts"] > watts else []
    return found


def _key(row: RunRow) -> tuple[object, ...]:
    return (row["node"], *(row[name] for name in _KIND))


def _less(run: RunRow, watts: float, error_watts: float) -> RunRow:
    fraction = 1 - watts / run["watts"]
    row: dict[str, Any] = {**run, "meter": f"{run['meter']} less {run['shared_with']}", "shared_with": None}
    row.update({name: run[name] / fraction for name in _PER_JOULE if run[name] is not None})
    row.update({name: run[name] * fraction for name in _WITH_JOULES if run[name] is not None})
    row["uncorrected_joules"] = run["uncorrected_joules"] - watts * run["window_seconds"]
    row["accuracy_percent"] = (run["accuracy_percent"] + 100 * error_watts / run["watts"]) / fraction
    row["instrument"] = f"{run['instrument']} less {run['shared_with']}"
    return cast(RunRow, row)
