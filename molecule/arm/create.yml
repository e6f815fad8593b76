---
- name: Create the containers
  ansible.builtin.import_playbook: ../shared/create.yml

- name: Create the board
  hosts: board
  gather_facts: false
  tasks:
    - name: Start the board, building its image the first time
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/board", start, "{{ test_dir }}", "{{ hostvars.board.ansible_port }}"]
      delegate_to: localhost
      vars: {ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}
      register: started
      changed_when: "'started' in started.stdout"

    - name: Wait for SSH
      ansible.builtin.wait_for_connection:
        timeout: 900
        sleep: 5
