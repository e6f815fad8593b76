---
- name: Destroy the containers
  hosts: containers
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Remove the container
      ansible.builtin.command:
        argv: [podman, rm, --force, --ignore, --time=0, "{{ test_name }}-{{ inventory_hostname }}"]
      register: removed
      changed_when: removed.stdout != ''

    - name: Remove what the containers shared
      run_once: true  # noqa: run-once[task]
      block:
        - name: Remove the network
          containers.podman.podman_network:
            name: "{{ test_name }}"
            state: absent

        - name: Detach the loop devices, and remove their images and the results
          ansible.builtin.shell:
            cmd: |
              for image in *.disk; do
                for device in $(losetup --noheadings --output NAME --associated "$image"); do
                  losetup --detach "$device"
                done
              done
              rm -rfv -- *.disk results
            chdir: "{{ test_dir }}"
          register: detached
          changed_when: detached.stdout != ''
