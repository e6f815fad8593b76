---
- name: Check the meters against the node's sensors
  joulelab.storage.meters_describe:
    meters: "{{ joulelab_meters }}"
    shared_meters: "{{ joulelab_shared_meters }}"
    collector: "{{ joulelab_collector }}"
    disks: "{{ joulelab_disks }}"
    sysfs: "{{ joulelab_sysfs }}"
  register: meters_description
