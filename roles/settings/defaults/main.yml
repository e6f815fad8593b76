---
settings_node: {}
settings_disks: {}
settings_accept_risks: []
settings_state: present
