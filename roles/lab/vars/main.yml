---
# Whether the node is worked on as root, so that its files go where the system keeps such things.
__lab_as_root: "{{ joulelab_services == 'system' and (joulelab_become | bool or ansible_user | default('') == 'root') }}"
