"""Describes a node and its meters for the plan, or notes why it is refused."""

from __future__ import annotations

from ..module_utils._model.maps import ModuleArguments, ModuleResult, Variables
from ..plugin_utils._ansible import meters
from ..plugin_utils._ansible.host_action import HostAction
from ..plugin_utils._ansible.sweep import HostLink
from ..plugin_utils._sweeping import state
from ..plugin_utils._sweeping.nodes import RemoteNode


class ActionModule(HostAction):
    ARGUMENTS = {
        "node_info": {"type": "dict", "required": True},
        "meters": {"type": "dict", "required": True, "options": meters.ARGUMENTS},
        "reboot_ok": {"type": "bool", "default": False},
    }

    def perform(self, arguments: ModuleArguments, variables: Variables) -> ModuleResult:
        name = variables["inventory_hostname"]
        warnings = RemoteNode(self.workspace, HostLink(self, variables, arguments), name).survey()
        found = state.of_node(self.workspace, name)
        return {"root": found.get("facts", {}).get("root"), "meters": found.get("meters"), "warnings": warnings}
