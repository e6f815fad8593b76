"""Gives a sweep's steps what they need of Ansible: a link to the task's host, and the play's hosts."""

from __future__ import annotations

from typing import cast

from ...module_utils._model.job import Answer, Request
from ...module_utils._model.maps import ModuleArguments, Variables
from ...module_utils._model.meter import Meter
from ...module_utils._model.node import Lab, NodeFacts
from .._planning.shares import Inventory
from .._planning.shares import read as read_shares
from .._sweeping import planning
from . import hosts, meters
from .action import Action
from .host_action import HostAction


class HostLink:
    def __init__(self, action: HostAction, variables: Variables, options: ModuleArguments) -> None:
        """`options` are the action's. Describing the node takes those of node_survey."""
        self._action, self._variables, self._options = action, variables, options

    def call_runner(self, request: Request) -> Answer:
        answer = cast(Answer, self._action.module("runner", self._variables, **request))
        if answer["running"]:
            self._action.log_out()
        return answer

    def describe_node(self, knobs: list[str], programs: list[str], packages: list[str], paths: list[str]) -> NodeFacts:
        given = self._options["node_info"]
        options = {**given, "knobs": knobs, "packages": [*given["packages"], *packages]}
        if hosts.is_client(self._variables):  # what the inventory says of all hosts' disks and kernels is not for it
            options = {"sysfs": given["sysfs"], "network_paths": paths}
        facts = self._action.module("node_info", self._variables, programs=programs, **options)["node"]
        return {**facts, "reboot_ok": self._options["reboot_ok"]}

    def describe_meters(self) -> tuple[list[Meter], list[str]]:
        return meters.describe(self._action, self._variables, self._options["meters"])


def reached(variables: Variables) -> list[str]:
    return list(map(str, variables["ansible_play_hosts"]))


def lab(action: Action, variables: Variables) -> Lab:
    here, in_play = reached(variables), list(map(str, variables["ansible_play_hosts_all"]))
    nodes = set(hosts.group(variables, "nodes"))
    away = nodes.intersection(in_play).difference(here)
    return planning.surveyed_lab(action.workspace, here, sorted(away), sorted(nodes.difference(in_play)))


def inventory(variables: Variables, shares: object) -> Inventory:
    return read_shares(hosts.group(variables, "nodes"), hosts.group(variables, "clients"), shares)
