"""What the steps of one playbook run tell each other about the meters and InfluxDB."""

from __future__ import annotations

import base64
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...module_utils._bundle.names import meter_record
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.maps import ModuleArguments, ModuleResult, UserMapping, Variables
from ...module_utils._model.meter import Meter
from ...module_utils._provision.sensors import Sensors
from ...module_utils._system import files
from .._collecting import spools
from .._meters import catalog, keys, lab
from .._meters.bursts import Burst
from .._meters.influx.database import Connection, Database, DatabaseError
from .._meters.trial import AgentTiming
from .._planning.routes import NO_NETWORK
from .._planning.shares import read as read_shares
from .._sweeping.state import INVENTORY, METERS, OPENED
from .._workspace import PRIVATE, Slot
from . import hosts
from .action import Action, plain
from .host_action import HostAction, spec_of

SENSORS: Slot[Sensors] = Slot("sensors")  # for each node
# For each agent, and for "node" each node.
AGENTS: dict[str, Slot[AgentTiming]] = {agent: Slot(f"telegraf-{agent}") for agent in ("node", "collector")}
BURSTS: Slot[Burst] = Slot("bursts")  # for each node
CONNECTION: Slot[Connection] = Slot(f"{PRIVATE}/influxdb")

SPOOLED: Slot[tuple[float, float]] = Slot("spooled")  # for each node, the span that its spool's live copy holds
AS_SURVEYED: Slot[ModuleResult] = Slot("telegraf as surveyed")  # for each node
HAS_COLLECTOR_AGENT: Slot[bool] = Slot("has a collector's Telegraf")  # as far as it is known

_CLOCK_WARNING_S = 30
_BEFORE_SURVEY_S = 120  # for the samples ahead of the first window


def describe(
    action: HostAction,
    variables: Variables,
    *,
    meters: list[Any],
    shared_meters: list[Any],
    collector: str,
    disks: list[Any],
    sysfs: str,
) -> tuple[list[Meter], list[str]]:
    """Check the inventory's meters against the node's sensors. Returns the node's meters, and warnings."""
    node = variables["inventory_hostname"]
    sensors = action.module("sensors_info", variables, sysfs=sysfs, ask=lab.programs_to_ask(meters, node))["sensors"]
    ahead_s = sensors["now"] - time.time()
    sources = lab.of_node(meters, shared_meters, collector, node, list(variables["groups"].get("nodes", [])), sensors)
    if not sources and not hosts.is_client(variables):
        raise JoulelabError(
            f"{node} has no meter. Add one to joulelab_meters, such as {{name: cpu, type: auto}}; "
            "docs/meters.md lists the types."
        )
    found = [source.meter for source in sources]
    disk_names = [disk.get("name") for disk in disks if isinstance(disk, dict)]
    for meter in found:
        if meter.disk and meter.disk not in disk_names and len(meter.nodes) == 1:
            with catalog.about({"name": meter.name}, node):
                raise keys.unknown(meter.disk, disk_names, "disk")
    opened = action.workspace.get(OPENED)
    for share in opened["shares"] if opened and node in opened["clients"][:1] else ():
        described = (action.workspace.get(INVENTORY) or NO_NETWORK)["shares"].get(share)
        found += [source.meter for source in lab.of_share(described["meters"] if described else [], share, collector)]
    warnings = [warning for source in sources for warning in source.warnings]
    if abs(ahead_s) > _CLOCK_WARNING_S:
        warnings.append(
            f"The clock of {node} is {ahead_s:+.0f} s off the controller's. Results allow for that, but progress "
            "reports may call its meters silent. Synchronise the clocks."
        )
    action.workspace.put(SENSORS, sensors, node)
    action.workspace.put(METERS, [meter_record(meter) for meter in found], node)
    return found, warnings


@contextmanager
def spool_along(action: HostAction, node: str, runtime_dir: str) -> Iterator[None]:
    """A login inside this also brings the node's spool, from its survey on. That may spare meters_spool one."""
    sensors = action.workspace.get(SENSORS, node)
    start = sensors["now"] - _BEFORE_SURVEY_S if sensors else 0
    if sensors:
        action.expect("telegraf_spool", runtime_dir=runtime_dir, start=start)
    yield
    if answer := action.brought("telegraf_spool", runtime_dir=runtime_dir, start=start):
        files.write_bytes(spools.live_copy(action.workspace, "node", node), base64.b64decode(answer["points"]))
        action.workspace.put(SPOOLED, (start, answer["flushed_at"]), node)


@contextmanager
def telegraf_along(action: HostAction, node: str, runtime_dir: str, wanted: bool) -> Iterator[None]:
    """A login inside this also compares the node's Telegraf. That may spare telegraf_agent one."""
    arguments: ModuleArguments = {"runtime_dir": runtime_dir, "spec": spec_of("telegraf_service")}
    if wanted:
        action.expect("telegraf_as_last_asked", **arguments)
    yield
    found = action.brought("telegraf_as_last_asked", **arguments)
    action.workspace.put(AS_SURVEYED, found and {**found, "at": time.time()}, node)


def meters_by_node(variables: Variables, own: list[Any]) -> dict[str, list[UserMapping]]:
    """The meters of every node, client and share: under --limit the others may be in a sweep of their own."""
    by_host = variables["hostvars"]
    own_variables = by_host[variables["inventory_hostname"]]
    # Meters that are set in the play are not among any host's variables, and hold for all.
    default = [] if "joulelab_meters" in own_variables else own
    nodes = sorted([*hosts.group(variables, "nodes"), *hosts.group(variables, "clients")])
    found = {node: plain(by_host[node].get("joulelab_meters", default)) for node in nodes}
    shares = read_shares(hosts.group(variables, "nodes"), [], plain(own_variables.get("joulelab_shares", [])))["shares"]
    return found | {name: described["meters"] for name, described in shares.items()}


def database(action: Action) -> Database:
    """The InfluxDB that the role influxdb has attached."""
    connection = action.workspace.get(CONNECTION)
    if not connection:
        raise DatabaseError("InfluxDB is not attached. Include the role meters with tasks_from: attach first.")
    return Database(**connection)
