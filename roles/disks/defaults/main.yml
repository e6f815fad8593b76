---
# The disks to prepare. Set joulelab_disks rather than this, since planning reads that. See docs/lab.md.
disks_list: "{{ joulelab_disks }}"
