# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: meter_mates
short_description: The nodes outside the play that share a meter with a node
description: A sweep on one of them would show on the same meter.
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
positional: node, known, present
options:
  _input:
    description: The shared meters.
    type: list
    required: true
  node:
    description: The node.
    type: str
    required: true
  known:
    description: The nodes in the inventory.
    type: list
    required: true
  present:
    description: The nodes in the play.
    type: list
    required: true
"""

EXAMPLES = r"""
mates: "{{ joulelab_shared_meters | joulelab.storage.meter_mates('pi4a', groups.nodes, ansible_play_hosts) }}"
"""

RETURN = r"""
_value:
  description: The names of the nodes.
  type: list
"""

from collections.abc import Iterable, Mapping
from typing import Any


def meter_mates(meters: Iterable[Any], node: str, known: Iterable[str], present: Iterable[str]) -> list[str]:
    """Malformed entries are passed over here, as the meters role explains what is wrong with them."""
    circles = [meter.get("powers") for meter in meters or [] if isinstance(meter, Mapping)]
    mates = {str(mate) for circle in circles if isinstance(circle, list) and node in circle for mate in circle}
    return sorted(mates.intersection(known).difference(present))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"meter_mates": meter_mates}
