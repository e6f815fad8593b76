---
# Whether the node is worked on as root, so that its files go where the system keeps such things.
__lab_as_root: "{{ joulelab_services == 'system' and (joulelab_become | bool or ansible_user | default('') == 'root') }}"

__lab_meters:
  meters: "{{ joulelab_meters }}"
  shared_meters: "{{ joulelab_shared_meters }}"
  disks: "{{ joulelab_disks }}"
  collector: "{{ joulelab_collector }}"
  sysfs: "{{ joulelab_sysfs }}"
