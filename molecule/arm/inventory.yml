---
all:
  vars:
    test_subnet: 10.89.202.0/24
    test_loop_devices: {blank: 256M}
    joulelab_meters:
      - {name: model, type: estimate}
  children:
    containers:
      hosts:
        store: {ansible_host: 10.89.202.10}
        server: {ansible_host: 10.89.202.11}
    collector:
      hosts:
        store:
    nodes:
      hosts:
        server:
          joulelab_disks:
            - {name: data, device: /dev/disk/by-id/loop-blank, erase: true}
        board:
          ansible_host: 127.0.0.1
          ansible_port: 20222
          ansible_user: root
          ansible_timeout: 120
          ansible_python_interpreter: /usr/bin/python3
          joulelab_disks:
            - {name: data, device: /dev/disk/by-id/virtio-data, erase: true, scheduler: mq-deadline, read_ahead_kb: 512}
          kernel_parameters: [cpufreq.default_governor=performance]
          kernel_parameters_absent: [splash]
          kernel_reboot_ok: true
          kernel_modules: [cpufreq_conservative]
          kernel_sysctls: {vm.dirty_ratio: 15}
