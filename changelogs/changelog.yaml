---
ancestor: null
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: The first release. Its bundles have format 1.
  1.1.0:
    release_date: "2026-12-25"
    changes:
      minor_changes:
        - A switch that is neither true nor false, such as ``joulelab_become=flase``, is refused by name.
        - Each Telegraf restarts once at the next provisioning, so upgrade between sweeps.
      bugfixes:
        - An import into a bundle waits for a sweep that is changing its manifest, so that neither change is lost.
        - Units work with a program whose path has a space or a per cent sign.
        - A key that is a number, or a misspelt frequency policy, is named with its line.
    modules:
      - name: inventory_check
        description: Find mistakes in the inventory before any host is contacted.
        namespace: ""
