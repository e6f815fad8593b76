---
- name: Look up the account {{ services_account }}
  ansible.builtin.getent:
    database: passwd
    key: "{{ services_account }}"
    fail_key: false
  register: services_passwd

- name: Say why the account stays
  ansible.builtin.debug:
    msg: "  Stays: the account {{ services_account }}, which may not be ours."
  when: __services_entry != [] and not __services_account_is_ours

- name: Remove the account
  when: __services_account_is_ours
  block:
    # Its numbers go to the next account that is made. No module changes only what one account owns.
    - name: Give root the files and devices of {{ services_account }}  # noqa: risky-shell-pipe
      ansible.builtin.shell: |
        for kept in {{ services_kept | default([]) | map('quote') | join(' ') }}; do
            [ ! -e "$kept" ] || chown -hR --from={{ __services_entry[1] }} 0:0 "$kept"
        done
        [ {{ __services_entry[2] }} != "$(getent group {{ services_account | quote }} | cut -d: -f3)" ] ||
            find /dev -type c -gid {{ __services_entry[2] }} -exec chgrp 0 {} +
      changed_when: true

    - name: Remove the user {{ services_account }}
      ansible.builtin.user:
        name: "{{ services_account }}"
        state: absent

    - name: Remove the group {{ services_account }}
      ansible.builtin.group:
        name: "{{ services_account }}"
        state: absent
