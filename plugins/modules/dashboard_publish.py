#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: dashboard_publish
short_description: Write a bundle's summary and the times of its runs into InfluxDB
version_added: 1.0.0
description:
  - Runs on the controller, after the entry point C(attach) of the role C(meters).
  - Publishing a bundle again overwrites its points. A database that is down gives a warning and no failure.
author: The joulelab.storage maintainers (@joulelab)
options:
  bundle:
    description: A bundle that has been summarized.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Put the last sweep on the dashboard
  joulelab.storage.dashboard_publish:
    bundle: results/latest
"""

RETURN = r"""
points:
  description: How many points were written; 0 if the database did not take them all.
  returned: success
  type: int
"""
