#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sweep_status
short_description: Tell how running sweeps are doing
description:
  - Reads the nodes' events from InfluxDB, so that no measurement is disturbed.
  - It runs on the controller, once for all nodes, as a step of the role C(joulelab.storage.sweep).
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options: {}
"""

EXAMPLES = r"""
- name: Read the events
  joulelab.storage.sweep_status:
  run_once: true
"""

RETURN = r"""
summaries:
  description: A line for each node that is sending events.
  returned: success
  type: dict
"""
