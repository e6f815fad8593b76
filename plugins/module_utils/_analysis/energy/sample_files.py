"""Reading a bundle's folders of samples and conditions."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import Any, Iterable, Iterator

from ..._bundle.bundle import Bundle
from ..._model.errors import JoulelabError
from ..._model.window import Window
from ..libraries import np


def groups(paths: Iterable[Path], names: tuple[str, ...]) -> Iterator[tuple[tuple[Any, ...], np.ndarray, np.ndarray]]:
    """(names + run number or None), times and values, for each series in the union of the files."""
    found: dict[tuple[Any, ...], list[np.ndarray]] = {}
    for path in sorted(paths):
        for key, points in _read(path, names):
            found.setdefault(key, []).append(points)
    for key, parts in found.items():
        points = parts[0] if len(parts) == 1 else np.concatenate(parts)
        yield key, points[:, 0], points[:, 1]


def _read(path: Path, names: tuple[str, ...]) -> list[tuple[tuple[Any, ...], np.ndarray]]:
    import pandas as pd

    try:
        table = pd.read_csv(
            path,
            dtype={"time": float, "value": float, "run": float, **dict.fromkeys(names, object)},
            keep_default_na=False,  # a channel may be called NA
            na_values={"time": [""], "value": ["", "nan", "NaN"], "run": [""]},
        )
        table["run"] = table["run"].fillna(np.inf) if "run" in table else np.inf
        points = table[["time", "value"]].to_numpy()
        rows = table.groupby([*names, "run"], sort=False).indices
    except (OSError, EOFError, ValueError, KeyError, zlib.error) as error:
        raise JoulelabError(f"Cannot read {path} ({error}). Restore it from a copy.") from None
    return [((*key[:-1], None if key[-1] == np.inf else int(key[-1])), points[index]) for key, index in rows.items()]


def in_order(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted by time, with one value for each time: the mean of those that share it."""
    if np.all(times[1:] > times[:-1]):
        return times, values
    order = np.lexsort((values, times))
    unique, first, counts = np.unique(times[order], return_index=True, return_counts=True)
    return unique, np.add.reduceat(values[order], first) / counts


class Conditions:
    def __init__(self, bundle: Bundle, node: str) -> None:
        self._series = {
            (quantity, source): in_order(times, values)
            for (quantity, source, _run), times, values in groups(
                bundle.conditions_dir(node).glob("*.csv.gz"), ("quantity", "source")
            )
        }

    def during(self, window: Window) -> dict[str, dict[str, float]]:
        """The mean inside the window, by quantity and source."""
        means: dict[str, dict[str, float]] = {}
        if window.start is None or window.end is None:
            return means
        for (quantity, source), (times, values) in self._series.items():
            first, last = times.searchsorted((window.start, window.end))
            if last > first:
                means.setdefault(quantity, {})[source] = float(values[first:last].mean())
        return means
