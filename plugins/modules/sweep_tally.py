#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sweep_tally
short_description: Record whether a collected sweep is complete
description:
  - Holds the journals against the plan, and sets C(partial) and C(missing) in the manifest.
  - It runs on the controller, once for all nodes, as a step of the role C(joulelab.storage.sweep).
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  bundle:
    description: The bundle's directory.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Count the runs
  joulelab.storage.sweep_tally:
    bundle: results/latest
  run_once: true
"""

RETURN = r"""
partial:
  description: Whether planned runs are absent.
  returned: success
  type: bool
msg:
  description: What is missing and how to get it; empty if nothing is.
  returned: success
  type: str
"""
