# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: refusals
short_description: Why a sweep cannot have its nodes
description: Gathers the refusals that the role C(joulelab.storage.sweep) registered while it claimed the nodes.
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
positional: hostvars
options:
  _input:
    description: The nodes.
    type: list
    required: true
  hostvars:
    description: Ansible's variable of that name.
    type: dict
    required: true
"""

EXAMPLES = r"""
reasons: "{{ ansible_play_hosts | joulelab.storage.refusals(hostvars) }}"
"""

RETURN = r"""
_value:
  description: One sentence for each refusal.
  type: list
"""

from collections.abc import Iterable
from typing import Any


def refusals(nodes: Iterable[str], hostvars: Any) -> list[str]:
    found = []
    for node in nodes:
        host = hostvars[node]
        if "sweep_mates" not in host:  # the playbook has no business with this node
            continue
        mates = [mate["refusal"] for mate in host["sweep_mates"].get("results", []) if mate.get("held_by")]
        found += [
            host["sweep_claim"]["refusal"],
            *(f"{node} shares a meter with another node: {mate}" for mate in mates),
        ]
    return [str(reason) for reason in found if reason]


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"refusals": refusals}
