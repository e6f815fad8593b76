#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: recommendation_info
short_description: Read the settings that a bundle recommends for the current host
description:
  - Runs on the controller, from the bundle's C(summary.json), and prints the recommendation with its saving.
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  bundle:
    description: The bundle of a sweep whose experiment has a goal.
    type: str
    required: true
  accept_estimate:
    description:
      - Whether to accept a recommendation that rests on power marked as estimated, such as an imported log from a
        model. Otherwise that is an error.
      - The C(estimate) meter gives no advice, so there is none of it to accept, except in a summary from release 1.1.
    type: bool
    default: false
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
"""

EXAMPLES = r"""
- name: Read the recommendation
  joulelab.storage.recommendation_info:
    bundle: results/latest
  register: recommendation
"""

RETURN = r"""
outcome:
  description: V(change), or why there is none to make.
  returned: success
  type: str
setting:
  description: The options for M(joulelab.storage.cpufreq). Empty when the CPU stays as it is.
  returned: success
  type: dict
node_settings:
  description: The level of each other knob of the node that is to change, by its key.
  returned: success
  type: dict
  sample: {vm.dirty_ratio: 40}
  version_added: 1.2.0
disk_settings:
  description: The same for the knobs of each disk, by the disk's name.
  returned: success
  type: dict
  sample: {ssd: {scheduler: none}}
  version_added: 1.2.0
accept_risks:
  description: The settings whose risks the bundle's goal accepts.
  returned: when there is a change to make
  type: list
  elements: str
"""
