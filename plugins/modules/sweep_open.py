#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sweep_open
short_description: Read an experiment, or the bundle of a sweep to go on with
description:
  - Names each mistake in the experiment with its line, before any node is contacted. It changes nothing.
  - It runs on the controller, once for all nodes, as a step of the role C(joulelab.storage.sweep).
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  experiment:
    description: A shipped experiment's name, or a path. The default is C(quickstart), or that of O(bundle).
    type: str
    default: ""
  bundle:
    description: An existing bundle. O(experiment) may then differ from its own only by more repetitions.
    type: str
    default: ""
  results_dir:
    description: Where a new bundle goes.
    type: str
    default: results
  trial:
    description: V(true), or a time such as V(5min), scales the experiment down.
    type: raw
    default: false
  id:
    description: The name of the new bundle. The default is made from the time and the experiment's name.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Read the experiment
  joulelab.storage.sweep_open:
    experiment: fixed-frequency
  run_once: true
"""

RETURN = r"""
id:
  description: The sweep's name.
  returned: success
  type: str
bundle:
  description: The bundle's absolute path.
  returned: success
  type: str
resuming:
  description: Whether the bundle exists.
  returned: success
  type: bool
programs:
  description: The programs to look for on the nodes.
  returned: success
  type: list
"""
