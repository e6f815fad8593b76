"""What "current", "the assumed day" and the name of a pool stand for."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._analysis import columns
from ....module_utils._analysis.knobs import CPU, CURRENT
from ....module_utils._model.manifest import Manifest
from ....module_utils._model.node import drive_in_words
from ....module_utils._model.tuning import UNKNOWN
from ..._planning import goals
from .. import words
from ..results import Results

_MOST_STATES, _MOST_LEVELS, _MOST_DRIVES = 3, 6, 12


def sentences(results: Results) -> list[str]:
    return [words.printable(text) for text in (*_goals(results), *_current(results), *_pools(results))]


def _pools(results: Results) -> Iterator[str]:
    nodes = (item for bundle in results.bundles for item in (bundle.manifest.get("nodes") or {}).items())
    used = {(cell["node"], cell["disk"]) for cell in results.cells}
    yield from dict.fromkeys(
        f"Disk {name} of {node} is on {disk['stack']}: "
        f"{words.listed(map(drive_in_words, disk['drives']), _MOST_DRIVES)}."
        for node, facts in nodes
        for name, disk in (facts.get("disks") or {}).items()
        if disk.get("drives") and any(node in own.split("+") and name == each for own, each in used)
    )


def _goals(results: Results) -> Iterator[str]:
    stated: dict[str, list[str]] = {}
    for source in results.document["bundles"]:
        goal = results.goal(source["id"])
        parts = [f"The assumed day is {goals.day_in_words(goal['day'])}."] if goal.get("day") else []
        if "watched" in goal:
            parts = ["The day's times are those of the watch."]
        if limits := goals.limits_in_words(goal):
            parts.append(f"The goal allows {words.listed(limits)}.")
        if parts:
            stated.setdefault(" ".join(parts), []).append(source["id"])
    for text, names in stated.items():
        yield text if len(stated) == 1 else f"In {words.listed(names)}: {text}"
    if len(stated) > 1 and any(change["day"] for change in results.document["changes"]):
        yield "The comparison gives both sides the first of these days."
    if stated and len(columns.by([c for c in results.cells if c["n"]], ["node", "disk"])) > len(
        columns.by(results.cells, ["node"])
    ):
        yield "The day's work is divided equally among the node's disks on which it ran."


def _current(results: Results) -> Iterator[str]:
    states: dict[str, list[str]] = {}
    for source, bundle in zip(results.document["bundles"], results.bundles, strict=True):
        advised = [entry["node"] for entry in results.document["recommendations"] if entry["bundle"] == source["id"]]
        levels = {(cell["node"], cell.get(CPU)) for cell in results.cells if cell["bundle"] == source["id"]}
        swept = [node for node, level in levels if level != CURRENT and (node, CURRENT) in levels]
        for node in dict.fromkeys([*advised, *sorted(swept)]):
            if state := _as_found(bundle.manifest, node):
                states.setdefault(state, []).append(results.place({"bundle": source["id"], "node": node}))
    for state, nodes in list(states.items())[:_MOST_STATES]:
        yield f'The "current" settings are those that {words.listed(nodes, 3)} had before: {state}.'


def governors(manifest: Manifest, node: str) -> list[str]:
    """The node's CPU governors before the sweep."""
    facts = (manifest.get("nodes") or {}).get(node)
    policies = facts["cpu"]["policies"].values() if facts and facts.get("cpu") else ()
    return list(dict.fromkeys(policy["governor"] for policy in policies if policy["governor"]))


def _as_found(manifest: Manifest, node: str) -> str:
    parts = [f"governor {words.listed(names)}"] if (names := governors(manifest, node)) else []
    for disk, levels in (manifest.get("current") or {}).get(node, {}).items():
        known = ((key, level) for key, level in levels.items() if level not in (CURRENT, UNKNOWN))
        parts += [f"{key}={columns.shown(level)}{f' on {disk}' * bool(disk)}" for key, level in known]
    return words.listed(parts, _MOST_LEVELS)
