"""What the steps of a sweep keep in the workspace for each other."""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.job import Answer
from ...module_utils._model.meter import MeterRecord
from ...module_utils._model.node import NodeFacts
from .._planning.shares import Inventory
from .._workspace import PRIVATE, Slot, Workspace


class Opened(TypedDict):
    id: str
    bundle: str
    resuming: bool
    in_batches: bool
    is_tuning: bool
    programs: list[str]  # to look for on the nodes
    packages: list[str]  # for provisioning to install
    knobs: list[str]  # whose offers to ask for
    clients: list[str]  # those that the sweep uses
    shares: list[str]
    paths: list[str]  # at which the clients must have a network file system
    served: list[str]  # the protocols to provision on the nodes
    mounted: list[str]  # and on the clients


OPENED: Slot[Opened] = Slot("opened")
EVENTS: Slot[dict[str, str]] = Slot("events")
INVENTORY: Slot[Inventory] = Slot(f"{PRIVATE}/network")
INFLUXDB_IS_CURRENT: Slot[bool] = Slot("influxdb is current")  # and attached
# For each node:
IS_CURRENT: Slot[bool] = Slot("is current")  # provisioning would change nothing but perhaps Telegraf
FACTS: Slot[NodeFacts] = Slot("node")
METERS: Slot[list[MeterRecord]] = Slot("meters")
ANSWER: Slot[Answer] = Slot("answer")  # its runner's latest; empty if it gave none
REFUSALS: Slot[list[str]] = Slot("refusals")


def opened(workspace: Workspace) -> Opened:
    found = workspace.get(OPENED)
    if not found:
        raise JoulelabError("No experiment has been read. Run the module sweep_open first.")
    return found


def refuse(workspace: Workspace, nodes: list[str]) -> None:
    """One node that is held or misdescribed stops all, before a long sweep. One that is merely away does not."""
    reasons = [reason for node in nodes for reason in workspace.get(REFUSALS, node) or []]
    if reasons:
        raise JoulelabError("\n".join(reasons))
