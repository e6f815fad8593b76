#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: influxdb_server
short_description: Provide the lab's InfluxDB and its address
version_added: 1.0.0
description:
  - Sets up the service on the collector, starts an embedded one, or names an existing one.
  - The role C(influxdb) calls it with its variables, which is the usual way to use it. The result can hold
    passwords, so use C(no_log).
extends_documentation_fragment:
  - joulelab.storage._services.lease
  - joulelab.storage._services.step
options:
  state:
    description: V(reachable) only checks the addresses and logs in to the collector.
      V(provisioned) sets the system service up. V(attached) says
      how to reach InfluxDB, and starts it if it is embedded. V(compared) is for a sweep, and attaches a system service
      only if that needs no provisioning.
    type: str
    choices: [reachable, compared, provisioned, attached, absent]
    required: true
  collector:
    description: The host that runs InfluxDB.
    type: str
    required: true
  service:
    description: The options of M(joulelab.storage.influxdb_service).
    type: dict
    required: true
  access:
    description: The keys are C(url), C(controller_url), C(node_url), C(ca), and C(username), C(password) and
      C(token) with and without the prefix C(node_), as in the role.
    type: dict
    required: true
author:
  - The joulelab.storage maintainers (@joulelab)
"""

EXAMPLES = r"""
- name: Remove the collector's InfluxDB service, keeping its data
  joulelab.storage.influxdb_server:
    state: absent
    collector: collector
    service: {runtime_dir: /run/joulelab}
    access: {}
"""

RETURN = r"""
database:
  description: The addresses and logins, for the collection's other actions.
  type: dict
  returned: when attached
"""
