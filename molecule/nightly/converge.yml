---
- name: Make the container a controller, and install the timer from inside it
  hosts: containers
  gather_facts: false
  tasks:
    - name: Gather the libraries and Telegraf
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/controller-parts", "{{ test_cache }}"]
      delegate_to: localhost
      register: parts
      changed_when: false

    - name: Equip the container
      become: true
      block:
        - name: Install packages
          ansible.builtin.apt:
            name: [cron, fio]
            install_recommends: false
            update_cache: true

        - name: Offer the libraries to Python
          ansible.builtin.copy:
            content: /srv/cache/{{ parts.stdout }}/python
            dest: /usr/lib/python3/dist-packages/joulelab.pth
            mode: "0644"

        - name: Offer Telegraf
          ansible.builtin.file:
            src: /srv/cache/{{ parts.stdout }}/telegraf
            dest: /usr/bin/telegraf
            state: link

    - name: Copy the lab's files
      ansible.builtin.copy:
        src: "{{ playbook_dir }}/files/"
        dest: /home/lab/
        mode: "0644"

    - name: Start the meter and the webhook
      ansible.builtin.command:
        cmd: systemd-run --unit=peer --uid=lab --working-directory=/home/lab python3 peer.py
        creates: /run/systemd/transient/peer.service
      become: true

    - name: Run nightly.yml
      ansible.builtin.command:
        cmd: python3 -m ansible playbook /srv/joulelab/playbooks/nightly.yml -i lab.yml
        chdir: /home/lab
        creates: /etc/systemd/system/joulelab-nightly.timer
      environment:
        ANSIBLE_CONFIG: /srv/joulelab/ansible.cfg
