---
all:
  vars:
    test_subnet: 10.89.203.0/24
    test_cache: "{{ lookup('ansible.builtin.env', 'XDG_CACHE_HOME') | default('~/.cache', true) | expanduser }}/joulelab"
    test_podman_arguments:
      - --volume={{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}:/srv/joulelab:ro
      - --volume={{ test_cache }}:/srv/cache:ro
  children:
    containers:
      hosts:
        box: {ansible_host: 10.89.203.10}
