"""The method's sentences on what was run, on which machines, and in what order."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median

from ....module_utils._analysis import columns
from ....module_utils._analysis.knobs import CURRENT
from ....module_utils._model.node import DiskFacts, NodeFacts
from ....module_utils._model.result import BundleInfo, Cell
from .. import words
from ..results import Results

_MOST_LEVELS = 12
_PROGRAMS = {"before": " Before each window it ran {}.", "after": " After each window it ran {}."}


class Source:
    """One bundle, and the summary's rows that come from it."""

    def __init__(self, results: Results, described: BundleInfo) -> None:
        self.results, self.described, self.bundle = results, described, results.bundle(described["id"])
        self.manifest, self.records = self.bundle.manifest, list(self.bundle.records())
        self.cells = [cell for cell in results.cells if cell["bundle"] == described["id"]]
        self.runs = [run for cell in self.cells for run in results.runs_by_cell[cell["cell"]]]
        self.windows, numbers = self.bundle.windows()[0], {int(run["run"]) for run in self.runs}
        self.finished = [w for w in self.windows if w.type == "run" and w.run in numbers and w.status == "ok"]
        written = self.manifest.get("experiment", {}).get("workloads") or []
        self.workloads = {entry.get("name", f"workload{place}"): entry for place, entry in enumerate(written, 1)}


def machines(source: Source) -> Iterator[str]:
    alike = columns.grouped((source.manifest.get("nodes") or {}).items(), lambda node: _machine(source, node[1]))
    for text, nodes in alike.items():
        names = words.listed(name for name, _facts in nodes)
        yield (
            f"{names} {'each ' * (len(nodes) > 1)}had {text}." if text else f"The hardware of {names} is not recorded."
        )
    used = dict.fromkeys((window.node, window.disk) for window in source.finished if window.disk)
    disks = ((node, disk, (source.manifest.get("nodes", {}).get(node, {}).get("disks") or {})) for node, disk in used)
    for (name, text), own in columns.grouped(disks, lambda d: (d[1], _disk(source, d[2].get(d[1], {})))).items():
        yield from [f"Disk {name} of {words.listed(node for node, *_rest in own)} {text}."] * bool(text)


def _machine(source: Source, node: NodeFacts) -> str:
    hardware, kernel, fio = node.get("hardware") or {}, node.get("kernel") or {}, (node.get("tools") or {}).get("fio")
    cpus, memory, virtual = hardware.get("cpu_count"), hardware.get("memory_bytes"), hardware.get("virtualization")
    used_fio = any("command" not in source.workloads.get(cell.get("workload"), ()) for cell in source.cells)
    parts = [
        hardware.get("model") and f"{hardware['model']} hardware",
        cpus and f"{words.count(int(cpus), 'logical CPU')} ({hardware.get('cpu_model') or hardware['architecture']})",
        memory and f"{int(memory) / 2**30:.3g} GiB of memory",
        virtual and f"virtualization by {virtual}",
        kernel.get("distribution"),
        kernel.get("release") and f"Linux {kernel['release']}",
        used_fio and fio and f"fio {fio}",
    ]
    return words.listed(map(str, filter(None, parts)), len(parts))


def _disk(source: Source, disk: DiskFacts) -> str:
    """What was swept is left to the procedure."""
    parts = [f"was {_drive(disk)}"] * bool(_drive(disk))
    if "stack" in disk:
        drives = columns.grouped(disk.get("drives", []), _drive).items()
        each = (words.count(len(own), "drive") + f" ({text})" * bool(text) for text, own in drives)
        parts = [f"lay on {disk['stack']} over {words.listed(each)}"]
    if disk.get("filesystem") and "filesystem" not in source.results.settings:
        options = disk.get("mount_options") if "mount_options" not in source.results.settings else None
        parts.append(
            f"had the file system {disk['filesystem']}" + f" ({str(options).replace(',', ', ')})" * bool(options)
        )
    return ", and ".join(parts)


def _drive(drive: DiskFacts) -> str:
    link, role = drive.get("link"), drive.get("role")
    return " ".join(filter(None, [drive.get("model"), link and f"attached by {link}", role and f"as {role}"]))


def workloads(source: Source) -> Iterator[str]:
    settings = (*source.results.settings, *source.results.document["descriptions"], "workload", "tuning_stage")
    keys = [name for name in source.results.document["factors"] if name not in settings]
    for cells in columns.by(source.cells, ["workload"]):
        name = cells[0].get("workload")
        entry = source.workloads.get(name) or source.workloads.get(str(name).rpartition("/")[0], {})
        tool = _program(entry["command"]) if "command" in entry else "fio" * bool(entry)
        tool += f" on the job file {entry['fio'].rpartition('/')[2]}" if "fio" in entry else ""
        levels, text = _levels(cells, keys), "The workload" + f" {words.quoted(str(name))}" * bool(name)
        known = f" had {levels}." if levels else " is not described further."
        text += f" ran {tool}{f' with {levels}' * bool(levels)}." if tool else known
        text += "".join(form.format(_program(entry[key])) for key, form in _PROGRAMS.items() if key in entry)
        runs = (run for cell in cells for run in source.results.runs_by_cell[cell["cell"]])
        if lengths := [float(run["seconds"]) for run in runs if run["seconds"] and run["verdict"] != "invalid"]:
            text += f" A run lasted {words.extremes(lengths, _time)}."
        yield text
    if any(window.target_operations_per_s for window in source.finished):
        yield "Each level of load is a share of the highest rate that a calibration reached."


def _program(argv: Iterable[object]) -> str:
    return "the command " + words.quoted(
        " ".join(shlex.quote(word) if " " in word else word for word in map(str, argv))
    )


def _time(seconds: float) -> str:
    return f"{float(f'{seconds:.3g}'):g} s" if seconds < 600 else words.duration(seconds)


def _levels(cells: list[Cell], names: Iterable[str]) -> str:
    """As in "operation read or write; request size 4 KiB"."""
    parts = []
    for name in names:
        if levels := sorted({cell.get(name) for cell in cells} - {None}, key=columns.in_order):
            *first, last = ("as found" if level == CURRENT else words.level(name, level) for level in levels)
            text = f"{', '.join(first)} or {last}" if first else last
            text = text if len(levels) <= _MOST_LEVELS else f"at {len(levels)} levels from {first[0]} to {last}"
            parts.append(f"{words.factor(name)} {text}")
    return "; ".join(parts)


def procedure(source: Source) -> Iterator[str]:
    manifest = source.manifest
    verb = {"import": "imported", "watch": "recorded from normal use"}.get(manifest.get("kind", ""), "measured")
    when = f", starting on {manifest['created'][:10]}" * (verb != "imported") if manifest.get("created") else ""
    yield f"The data were {verb} with joulelab.storage {manifest.get('collection_version')}{when}."
    yield from ["This was a scaled-down trial."] * source.described["trial"]
    yield from ["Some planned measurements are missing."] * source.described["partial"]
    if settings := _levels(source.cells, source.results.settings):
        yield f"The runs used {settings}."
    if done := [r for r in source.records if r["type"] == "precondition" and r.get("status", "ok") == "ok"]:
        yield f"The sweep first preconditioned {words.count(len({(r['node'], r.get('disk')) for r in done}), 'disk')}."
    yield from _rounds(source) if source.cells else ()
    yield from _rests(source)
    if network := manifest.get("network"):
        yield (
            f"Load over the network came from {words.listed(network['clients'])}. Its window is the union of the "
            "clients' I/O, their bytes are summed, and the energy is the server's alone."
        )
        for name, share in network["shares"].items():
            yield from [f"The power of {name} is that of {words.listed(share['servers'])}."] * bool(share["servers"])
    paused = (record for record in source.records if record["type"] == "paused")
    for units, own in columns.grouped(paused, lambda record: ", ".join(record["units"])).items():
        yield f"Paused on {words.listed(sorted({str(record['node']) for record in own}))} during the sweep: {units}."
    for system in manifest.get("systems") or []:
        how = "worked at the same time, as one system," if system["mode"] == "together" else "took turns"
        yield f"{words.listed(system['nodes'])} {how} under one meter."


def _rounds(source: Source) -> Iterator[str]:
    manifest, cells = source.manifest, source.cells
    times = words.extremes(cell["n"] + cell["n_invalid"] for cell in cells)
    count = len(columns.by(cells, source.results.identity))
    text = f"Each of {count:,} combinations" if count > 1 else "The one combination"
    text += f" ran {'once' if times == '1' else f'{times} times'}"
    yield text + ("." if manifest.get("seed") is None else f", in shuffled rounds (seed {manifest['seed']}).")
    if any(cell["stints"] for cell in cells):
        yield f"The rounds formed passes, each with a new {words.blocks(cells)} for each level that needs one."
    if rule := manifest.get("adaptive"):
        ends = [f"its efficiency was known within {100 * rule['within']:g}%"] if rule["within"] else []
        ends += ["it could not be the best"] * rule["find_best"]
        once = [" or ".join(ends)] * bool(ends)
        once += ["its declared comparisons were answered"] * ("compare" in manifest.get("experiment", {}))
        yield f"Between {rule['min']} and {rule['max']} rounds, a combination stopped once {', and '.join(once)}."
        if undecided := source.described["undecided"]:
            yield f"This left {words.count(len(undecided), 'combination')} undecided."
    if added := [cell for cell in cells if "references" in cell]:
        references = (source.results.cell(number) for cell in added for number in cell["references"])
        later, again = (sorted({words.quoted(source.results.label(c)) for c in own}) for own in (added, references))
        yield f"On a later occasion, {words.listed(later)} {'were' if later[1:] else 'was'} added."
        yield from [f"To measure the drift, {words.listed(again)} ran again then."] * bool(again)
    if manifest.get("tunings"):
        yield (
            "Earlier runs screened the settings, singly and together, and searched around the best combination. "
            "They chose the settings, and are left out of every figure here."
        )
    if replaced := source.described["replaced"]:
        yield f"For {words.count(replaced, 'run')} that had to be repeated, the last try counts."


def _rests(source: Source) -> Iterator[str]:
    timed = sorted((w.node, w.start, w.end, w.type) for w in source.windows if w.start and w.end)
    pauses = [b[1] - a[2] for a, b in pairwise(timed) if a[0] == b[0] and b[3] == "run"]
    if pauses and min(pauses) > -1:  # runs that overlap have none
        yield f"The median pause before a run was {_time(max(round(median(pauses), 1), 0))}."
    elif source.finished and not any(window.start for window in source.finished):
        yield "The runs have no clock times, so their order and the pauses between them are unknown."
    document, own = source.results.document, source.described["id"]
    idle = [row for row in document["baselines"] if row["bundle"] == own and row["verdict"] != "invalid"]
    if idle := [row for row in idle if row["watts"] is not None]:
        count = words.count(len(columns.by(idle, ["node", "run"])), "baseline")
        yield f"Idle power was taken from {count} of {words.extremes((row['seconds'] for row in idle), _time)}."
    rests = [window for window in source.windows if window.type == "rest" and window.status == "ok"]
    for node, its in columns.grouped(rests, lambda window: window.node).items():
        lengths = words.extremes(((w.standby_at or w.woken_at or w.end or 0) - (w.start or 0) for w in its), _time)
        text = f"In {words.count(len(its), 'long rest')}, {node} was left alone for {lengths}"
        text += "; its drives were then put to sleep" * any(window.standby_at for window in its)
        yield text + "; a spin-up was measured at the end" * any(window.woken_at for window in its) + "."
