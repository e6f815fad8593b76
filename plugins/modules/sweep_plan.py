#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sweep_plan
short_description: Work out which node makes which runs
description:
  - Crosses the experiment that M(joulelab.storage.sweep_open) read with the nodes' disks, CPUs and meters.
  - It fails with every reason why the sweep must not start.
  - It runs on the controller, once for all nodes, as a step of the role C(joulelab.storage.sweep).
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  bundle:
    description: The bundle's directory.
    type: str
    required: true
  state:
    description: V(shown) prints the totals, V(listed) the runs too, and V(written) saves the plan and the manifest.
    type: str
    choices: [listed, shown, written]
    default: shown
  provision:
    description: Whether provisioning is still to come, so that a node need not be ready yet.
    type: bool
    default: false
  sync_port:
    description: The TCP port on which nodes under one meter keep in step.
    type: int
    default: 7457
"""

EXAMPLES = r"""
- name: Print the plan
  joulelab.storage.sweep_plan:
    bundle: "{{ sweep_opened.bundle }}"
    state: listed
  run_once: true
"""

RETURN = r"""
runs:
  description: The number of runs to make.
  returned: unless written
  type: int
estimated_seconds:
  description: The time that the slowest node should take.
  returned: unless written
  type: int
bytes_to_write:
  description: The most that the next batch of runs writes, test files included. What commands write is not known.
  returned: unless written
  type: int
disks_to_erase:
  description: The disks that provisioning would format.
  returned: unless written
  type: list
jobs:
  description: By node, the path of its job on the controller.
  returned: when written
  type: dict
"""
