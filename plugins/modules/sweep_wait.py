#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sweep_wait
short_description: Follow the nodes until they have ended
description:
  - Prints progress from the events in InfluxDB. It returns early with the nodes whose events have stopped.
  - It runs on the controller, once for all nodes, as a step of the role C(joulelab.storage.sweep).
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  bundle:
    description: The bundle's directory.
    type: str
    required: true
  silence_seconds:
    description: How long a node may send no event before it is to be asked.
    type: float
    default: 20
  patience_seconds:
    description: How long to wait for a node that cannot be reached.
    type: float
    default: 600
"""

EXAMPLES = r"""
- name: Wait for the nodes
  joulelab.storage.sweep_wait:
    bundle: "{{ sweep_opened.bundle }}"
  run_once: true
"""

RETURN = r"""
ask:
  description: The nodes to ask before waiting again; empty when all have ended.
  returned: success
  type: list
"""
