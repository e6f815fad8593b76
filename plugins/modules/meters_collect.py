#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: meters_collect
short_description: Write a bundle's power samples
version_added: 1.0.0
description:
  - Adds to the bundle the samples and conditions that it lacks, from InfluxDB and from the spools, and gives
    InfluxDB those that it lacks.
  - The role C(meters) calls it in its entry point C(collect), which is the usual way to use it.
options:
  bundle:
    description: The bundle's directory on the controller.
    type: str
    required: true
author:
  - The joulelab.storage maintainers (@joulelab)
"""

EXAMPLES = r"""
- name: Collect the samples
  joulelab.storage.meters_collect:
    bundle: results/latest
  run_once: true
"""

RETURN = r"""
samples:
  description: How many were added to the bundle.
  type: int
  returned: success
only_in_spools:
  description: How many of those InfluxDB did not have.
  type: int
  returned: success
replayed:
  description: How many were written to InfluxDB.
  type: int
  returned: success
"""
