#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: inventory_check
short_description: Find mistakes in the inventory before any host is contacted
description:
  - Fails if the play has no host of the group C(nodes), or if one of our switches is neither true nor false.
  - Warns of a variable that starts with C(joulelab) and means nothing.
  - It runs on the controller, once for all nodes, at the start of each playbook that works on nodes.
version_added: 1.1.0
author: The joulelab.storage maintainers (@joulelab)
options:
  switches:
    description: Further variables that must be true or false, where they are set.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Check the inventory
  joulelab.storage.inventory_check:
  run_once: true
"""

RETURN = r"""
#
"""
