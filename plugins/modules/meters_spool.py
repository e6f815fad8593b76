#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: meters_spool
short_description: Fetch a Telegraf's spool for a bundle
version_added: 1.0.0
description:
  - Waits for the samples that close the bundle's last window, and copies the spool to the controller for
    M(joulelab.storage.meters_collect). A host that is down gives a warning.
  - The role C(meters) calls it in its entry point C(collect), which is the usual way to use it.
extends_documentation_fragment:
  - joulelab.storage._services.agent
options:
  bundle:
    description: The bundle's directory on the controller.
    type: str
    required: true
author:
  - The joulelab.storage maintainers (@joulelab)
"""

EXAMPLES = r"""
- name: Fetch the spool
  joulelab.storage.meters_spool:
    agent: node
    bundle: results/latest
    runtime_dir: /run/joulelab
"""

RETURN = r"""
#
"""
