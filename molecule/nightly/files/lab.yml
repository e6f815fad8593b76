---
# The inventory inside the container.
all:
  vars:
    # The per cent sign and the space must survive systemd's and cron's syntax.
    results_dir: 100% results
    telegraf_source: installed
    joulelab_nightly:
      experiment: experiment.yml
      time: "02:30"
      min_nights: 2
      keep: 2
      worse: {mb_per_joule: 15%}
      notify: {webhook: "http://127.0.0.1:8000/hook"}
nodes:
  hosts:
    box:
      ansible_connection: local
      joulelab_disks:
        - {name: home, path: ~/disk, create: true}
      joulelab_meters:
        - {name: wall, type: http, address: "127.0.0.1:8000", watts: watts, scope: wall, period: 1s, interval: 200ms}
