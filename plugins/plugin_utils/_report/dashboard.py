"""A bundle's results as the points that the Grafana dashboard shows. Writing them again overwrites them."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._analysis import columns
from ...module_utils._bundle.bundle import Bundle
from ...module_utils._influx.line_protocol import line
from . import words
from .results import read_summary

_FIELDS = (*columns.METRICS, *(f"{name}_{end}" for name in columns.EFFICIENCY for end in ("low", "high")))


def points(bundle: Bundle) -> Iterator[str]:
    summary, manifest = read_summary(bundle.path), bundle.manifest
    factors = ["disk", *(name for name in summary["factors"] if name not in summary["descriptions"])]
    created = datetime.datetime.fromisoformat(manifest["created"]).timestamp()
    # A trial's figures must not join the full experiment's trend.
    experiment = f"{manifest.get('name')}{' (trial)' if manifest.get('trial') else ''}"
    for cell in summary["cells"]:
        tags = {name: cell[name] for name in ("node", "disk", "meter", "scope", "origin")}
        tags |= {"experiment": experiment, "cell": _described(cell, factors)}
        fields = {name: cell[name] for name in (*_FIELDS, "n", "n_invalid", "verdict")}
        yield line("summary", _tags(tags), {**fields, "sweep": manifest["id"]}, round(created * 1e9))
    for window in bundle.windows()[0]:
        if window.start is not None and window.end is not None:
            text = f"{window.type} {window.run}: " + _described({"disk": window.disk, **window.factors}, factors)
            fields = {
                "text": text,
                "end_ms": round(window.end * 1000),
                "status": window.status,
                "sweep": manifest["id"],
            }
            yield line("runs", _tags({"node": window.node}), fields, round(window.start * 1000) * 10**6)


def _described(row: Mapping[str, Any], names: list[str]) -> str:
    return " ".join(f"{name}={columns.shown(row[name])}" for name in names if row.get(name) is not None)


def _tags(tags: dict[str, str | None]) -> dict[str, str | None]:
    """Line protocol has no way to put a line break in a tag, nor a backslash before a separator."""
    return {key: value and words.printable(value).replace("\\", "/") for key, value in tags.items()}
