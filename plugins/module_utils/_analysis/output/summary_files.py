"""Writing runs.csv, summary.csv, summary-short.csv and summary.json."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import math
from pathlib import Path
from typing import Any

from ..._bundle.bundle import Bundle
from ..._model.result import Row
from ..._system import files
from .. import columns
from ..summary import Summary
from . import short_table

_FORMULA_STARTS = ("=", "+", "-", "@")
_EXACT = frozenset((type(None), str, int, bool))
_WRITTEN_AS_THEY_ARE = frozenset((type(None), int, float))


def default_directory(bundles: list[Bundle]) -> Path:
    """Where the results go: into the bundle, or for several bundles into a directory of their own."""
    if len(bundles) == 1:
        return bundles[0].path
    digest = hashlib.sha256("\0".join(sorted(str(bundle.path) for bundle in bundles)).encode()).hexdigest()
    return bundles[0].path.parent / f"comparison-{digest[:8]}"


def write(summary: Summary, directory: Path, check_mode: bool = False) -> bool:
    """Writes the four files. Returns whether any file changed, or would."""
    document = rounded(summary.document)
    factors, settings = document["factors"], document["settings"]
    contents = {
        "runs.csv": _csv(rounded(summary.runs), columns.of_runs(factors, settings), settings),
        "summary.csv": _csv(document["cells"], columns.of_cells(factors), settings),
        "summary-short.csv": _csv(*short_table.of(document), settings),
        "summary.json": _json(document),
    }
    return save({directory / name: text.encode() for name, text in contents.items()}, check_mode)


def save(contents: dict[Path, bytes], check_mode: bool) -> bool:
    stale = [path for path, content in contents.items() if not path.is_file() or path.read_bytes() != content]
    if not check_mode:
        for path in stale:
            files.write_bytes(path, contents[path])
    return bool(stale)


def rounded(value: Any) -> Any:
    """Rounds every number to eight digits, more than any meter has. Whole numbers, such as bytes, stay exact."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() and abs(value) < 1e18 else float(f"{value:.8g}")
    if isinstance(value, dict):
        return {key: item if type(item) in _EXACT else rounded(item) for key, item in value.items()}
    return [rounded(item) for item in value] if isinstance(value, list) else value


def _json(document: dict[str, Any]) -> str:
    """One entry to a line: easy to search, and far quicker to write than full indentation."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    parts = []
    for key, value in document.items():
        entries = isinstance(value, list) and value and isinstance(value[0], dict)
        text = "[\n  " + ",\n  ".join(map(encode, value)) + "\n ]" if entries else encode(value)
        parts.append(f" {encode(key)}: {text}")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _csv(rows: list[Row], names: list[str], settings: list[str]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(map(_field, names))
    levels = [place for place, name in enumerate(names) if name in (*settings, *map(columns.observed, settings))]
    for row in rows:
        fields = [item if type(item) in _WRITTEN_AS_THEY_ARE else _field(item) for item in map(row.get, names)]
        for place in levels:
            fields[place] = columns.shown(fields[place])
        writer.writerow(fields)
    return stream.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
        return "'" + value  # a spreadsheet would run it
    return value
