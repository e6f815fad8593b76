"""Crosses an experiment with a lab: each node gets the cells that it can run, and the rest are listed."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from ...module_utils._knobs.registry import KNOBS
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.experiment import NetworkUse, Workload
from ...module_utils._model.network import is_remote
from ...module_utils._model.node import Lab, NodeFacts
from ...module_utils._model.plan import Group, Plan, PlannedCell
from ...module_utils._targets import standby
from ...module_utils._workloads import registry
from .._documents import likely
from . import network, pools, settings, trial, tunable
from .experiment import check_size

_TRACED = re.compile(rb"(?m) (?:read|write) (\d+) (\d+)$")
_NO_DISK = "it has no disk for this experiment. Add one to its joulelab_disks, with any name that `disks` asks for"


def add_nodes(plan: Plan, lab: Lab) -> None:
    """Gives cells to the nodes that the plan does not have yet."""
    planned = {node for group in plan.groups for node in group.nodes}
    if not planned and not lab.unreachable:
        _check_disk_names(plan, lab)
    # A node that was never reached and has left the inventory, such as a mistyped one, is no longer waited for.
    known = {*lab.nodes, *lab.unreachable, *lab.hidden}
    plan.absent = {node: reason for node, reason in plan.absent.items() if node in known}
    if plan.experiment.network:
        _add_network(plan, lab, plan.experiment.network, planned)
    else:
        _add_local(plan, lab, planned)
    if not plan.groups:
        reasons = [f"{item['node']}: {item['what']}: {item['reason']}" for item in plan.skipped]
        reasons += [f"{node}: {reason}" for node, reason in plan.absent.items()]
        raise JoulelabError("\n".join(["No node can run any part of this experiment.", *reasons[:12]]))


def _check_disk_names(plan: Plan, lab: Lab) -> None:
    known = sorted({name for node in lab.nodes.values() for name in node["disks"]})
    for name in plan.experiment.disks or []:
        if name not in known and known and not (lab.hidden and set(known) & set(plan.experiment.disks or [])):
            raise JoulelabError(f"The experiment names the disk '{name}', which no node has. {likely(name, known)}")


def _add_local(plan: Plan, lab: Lab, planned: set[str]) -> None:
    """Adds one group for each node, or for the nodes that share a meter."""
    for sharing in lab.sharing():
        here = [node for node in sharing if node in lab.nodes and node not in plan.settings]
        away = [node for node in sharing if node in lab.unreachable and node not in plan.settings]
        if away:
            plan.absent.update(dict.fromkeys(away, "it could not be reached, or failed to be set up"))
            plan.absent.update(dict.fromkeys(here, f"it shares a meter with {away[0]}, which is away"))
        elif planned.intersection(sharing):
            for node in here:
                plan.skip(node, "everything", "it shares a meter with nodes that began this sweep without it")
        elif here:
            # With some of a meter's nodes left out by --limit, the meter does not show a whole system.
            mode = None if len(sharing) == 1 else plan.experiment.shared_meters if here == sharing else "turns"
            _add_group(plan, lab, here, mode)


def _add_network(plan: Plan, lab: Lab, use: NetworkUse, planned: set[str]) -> None:
    """Adds all nodes and shares as one group that takes turns, since they use the same clients. None can join later."""
    if away := sorted(planned - lab.nodes.keys()):
        raise JoulelabError(
            f"{away[0]} takes turns with the others for the clients, so the sweep cannot go on without it."
        )
    if planned:
        return
    if lab.unreachable and use["vias"]:
        raise JoulelabError(
            f"{lab.unreachable[0]} cannot be reached, and could not join a sweep over the network later. "
            "Bring it back, or leave it out with --limit."
        )
    plan.settings.update({client: {} for client in lab.clients})
    places = [name for name in lab.nodes if name not in lab.clients and (use["vias"] or name in use["shares"])]
    cells, members = [], []
    for name in places:
        share = use["shares"].get(name)
        servers = share["servers"] if share else []
        if share and (why := _unfit_share(plan, lab, servers)):
            plan.skip(name, "everything", why)
            continue
        own = _cells_of(plan, name, lab, len(places))
        for factors in (workload.factors for workload in plan.experiment.workloads):
            if share and "via" not in factors:
                plan.skip(name, f"workload {factors['workload']}", "it uses no disk, and only a node can run it")
        for server in servers:
            fitted = {settings.label(each): each for each in settings.fit(plan, server, lab.nodes[server], None)}
            plan.settings.setdefault(server, {}).update(fitted)
            for label in dict.fromkeys(cell[1] for cell in own if cell[1] not in fitted):
                plan.skip(name, label, f"its server {server} lacks that")
            own = [cell for cell in own if cell[1] in fitted]
        cells += [PlannedCell(name, *cell) for cell in own]
        members += [*servers, name] if own else []
    if cells:
        plan.groups.append(Group(list(dict.fromkeys(members)), "turns", cells))


def _unfit_share(plan: Plan, lab: Lab, servers: list[str]) -> str | None:
    if plan.experiment.budget_s:
        return "a share cannot be tuned; sweep its servers' settings instead"
    if any(KNOBS[key].cost == "reboot" for key in plan.experiment.levels):
        return "a share cannot be part of a sweep that reboots"
    if not servers and any(level["setting"] for level in plan.experiment.levels["cpu"]):
        return "nobody can log in to set its CPU; leave `cpu` out, or name its `servers`"
    return next((f"its server {server} is away" for server in servers if server not in lab.nodes), None)


def _add_group(plan: Plan, lab: Lab, nodes: list[str], mode: str | None) -> None:
    offers = {node: _cells_of(plan, node, lab, len(nodes) if mode == "turns" else 1) for node in nodes}
    if mode == "together":
        common = set.intersection(*map(set, offers.values()))
        if not common and all(offers.values()):
            raise JoulelabError(
                f"{' and '.join(nodes)} share a meter and are to work together, but have no disk name and setting "
                "in common. Give their disks the same names, or set 'shared_meters: turns' in the experiment."
            )
        cells = [PlannedCell(None, *cell) for cell in offers[nodes[0]] if cell in common]
        for node in nodes:
            if len(offers[node]) > len(common):
                plan.skip(node, f"{len(offers[node]) - len(common)} cells", "the nodes that it works with lack them")
    else:
        cells = [PlannedCell(node if mode else None, *cell) for node in nodes for cell in offers[node]]
    if cells:
        plan.groups.append(Group(nodes, mode, cells))
    for node in nodes:
        plan.absent.pop(node, None)


def _cells_of(plan: Plan, name: str, lab: Lab, turns: int) -> list[tuple[str | None, str, int | None]]:
    """Returns the disk, setting and workload of each cell that the node can run, and adds its settings to the plan."""
    experiment, node, known = plan.experiment, lab.nodes[name], plan.settings.setdefault(name, {})
    disks: list[str | None] = [disk for disk in node["disks"] if disk in (experiment.disks or [disk])]
    places = [disks if registry.demand(workload).uses_disk else [None] for workload in experiment.workloads]
    places = places or [disks if any(KNOBS[key].per_disk for key in experiment.levels) else [None]]
    offered = {}
    used = list(dict.fromkeys(disk for each in places for disk in each))
    if experiment.budget_s:
        plan.tunings[name] = tunable.tuning(plan, name, node, list(filter(None, used)))
    for disk in used:
        # A tuning begins with the node as it is, and its batches add the other settings.
        fitted = (
            [tunable.as_found(plan.tunings[name], disk)]
            if experiment.budget_s
            else settings.fit(plan, name, node, disk)
        )
        offered[disk] = {settings.label(setting): setting for setting in fitted}
        known.update(offered[disk])
    labels = list(known)
    indexes = [index for index, workload in enumerate(experiment.workloads) if network.reaches(plan, name, workload)]
    if experiment.trial_s:
        labels, indexes = trial.thin(experiment, labels, indexes, max(1, len(disks)) * turns)
    kept = {disk: [label for label in labels if label in own] for disk, own in offered.items()}
    check_size(experiment.repetitions * sum(len(kept[disk]) for index in indexes for disk in places[index]))
    if not experiment.workloads:
        if not used:
            plan.skip(name, "settings of disks", _NO_DISK)
        return [(disk, label, None) for disk in used for label in kept[disk]]
    cells: list[tuple[str | None, str, int | None]] = []
    for index in indexes:
        workload = experiment.workloads[index]
        if not places[index]:
            plan.skip(name, "workloads that need a disk", _NO_DISK)
        for disk in places[index]:
            if obstacle := _obstacle(workload, plan, lab, node, disk):
                plan.skip(name, f"workload {workload.factors['workload']}", obstacle)
            else:
                remote = is_remote(workload.factors)
                confined = [label for label in kept[disk] if remote and offered[disk][label].affinity]
                for label in confined:
                    plan.skip(name, label, "affinity confines the workload, which over the network runs on the clients")
                cells += [(disk, label, index) for label in kept[disk] if label not in confined]
    return cells


def _obstacle_on_clients(workload: Workload, plan: Plan, lab: Lab) -> str | None:
    if "fragment_bytes" in workload.factors:
        return "a client cannot see how a file lies on the server's disk"
    for client in lab.clients[: network.hosts(workload)]:
        node = lab.nodes[client]
        for program in (program for program in workload.details.get("needs", []) if program not in node["programs"]):
            return f"it needs the program {program}; install it on {client}"
        if refused := _refused_io(workload, plan.experiment.files, node, None):
            return f"on {client}, {refused}"
    return None


def _obstacle(workload: Workload, plan: Plan, lab: Lab, node: NodeFacts, disk: str | None) -> str | None:
    """Says why the workload cannot run on this node and disk, if it cannot."""
    for program in [] if is_remote(workload.factors) else workload.details.get("needs", []):
        if program not in node["programs"]:
            return f"it needs the program {program}; install it on the node"
    if workload.factors.get("standby"):
        if not standby.spins(node["disks"][str(disk)]):
            return f"standby needs a spinning disk, which {disk} is not"
        if not node["root"]:
            return "standby needs root; set joulelab_become: true"
        if "hdparm" not in node["programs"]:
            return "standby needs the program hdparm; install it on the node"
    via, version = workload.factors.get("via"), workload.factors.get("protocol_version")
    if via == "nfs" and version != "3" and node.get("has_nfs_root"):
        return "its export with fsid=0 hides ours from NFS 4. Set protocol_version: {nfs: 3}, or sweep it as a share"
    if is_remote(workload.factors):
        return _obstacle_on_clients(workload, plan, lab)
    return _refused_io(workload, plan.experiment.files, node, disk)


def _unit_bytes(workload: Workload, files: Mapping[str, bytes]) -> int:
    """Returns the greatest common divisor of all requests' offsets and lengths."""
    unit = int(workload.factors.get("bs_bytes", 0))
    for log in workload.details.get("logs", []):
        for request in _TRACED.finditer(files[log]):
            unit = math.gcd(unit, int(request[1]), int(request[2]))
    return unit


def _refused_io(workload: Workload, files: Mapping[str, bytes], node: NodeFacts, disk: str | None) -> str | None:
    """Says why the kernel or the disk would refuse the workload's requests, if it would."""
    if workload.kind == "command":  # its factors mean what its program makes of them
        return None
    engines = {each.get("ioengine") for each in (workload.factors, *workload.details.get("jobs", []))}
    if "io_uring" in engines and (error := node["kernel"].get("io_uring_error")):
        return (
            f"the kernel refuses io_uring ({error}). Use libaio, or where that sysctl has turned it off, as on EL9, "
            "run provision.yml with kernel_sysctls: {kernel.io_uring_disabled: 0}"
        )
    refused = node["disks"].get(disk or "", {}).get("direct_refused")
    if refused and pools.is_direct(workload) and registry.demand(workload).write_fraction:
        return f"disk {disk} refuses direct writes: {refused}, or set 'direct: false'"
    sector = node["disks"].get(disk or "", {}).get("logical_block_bytes") or 0
    # The experiment's own check has seen to sectors of 512 bytes.
    if sector > 512 and workload.factors.get("direct") and (unit := _unit_bytes(workload, files)) % sector:
        return (
            f"disk {disk} has sectors of {sector} bytes, and takes no direct requests in multiples of {unit}. "
            "Use whole sectors, or set 'direct: false'"
        )
    return None
