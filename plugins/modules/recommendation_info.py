#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: recommendation_info
short_description: Read the CPU setting that a bundle recommends for the current host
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
    description: Whether to accept a recommendation that rests on estimated power. Otherwise that is an error.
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
  description: The options for M(joulelab.storage.cpufreq). Empty unless the outcome is V(change).
  returned: success
  type: dict
"""
