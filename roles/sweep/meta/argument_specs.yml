---
argument_specs:
  main:
    short_description: Plan a sweep, provision the nodes, run it, collect it and report
    options:
      sweep_experiment:
        description: >-
          A shipped experiment's name, or a path. By default C(experiment), else C(quickstart) or that of the bundle
          being resumed.
        type: str
      sweep_bundle:
        description: The bundle to resume, collect or stop. By default C(bundle); empty starts a new sweep.
        type: str
      sweep_results_dir:
        description: Where new bundles go. By default C(results_dir), else C(results).
        type: str
      sweep_trial:
        description: C(true), or a time such as C(5min), scales the experiment down to a trial. By default C(trial).
        type: raw
      sweep_provision:
        description: Whether a sweep provisions the nodes first. By default C(joulelab_provision), else yes.
        type: bool
      sweep_id:
        description: >-
          The new bundle's name. By default C(joulelab_sweep_id), else one made from the time and the experiment's
          name.
        type: str
      sweep_holder:
        description: >-
          Who is named when another sweep is refused. By default C(joulelab_holder), else the controller's user and
          host.
        type: str
      sweep_pause_daemons:
        description: >-
          Whether daemons and timers that fight over the frequency or wake the disk are paused for the sweep. By
          default, yes with system services.
        type: bool
      sweep_sync_port:
        description: The TCP port on which nodes under one meter keep in step.
        type: int
        default: 7457
      sweep_sync_address:
        description: Where the other nodes under its meter reach this one. Empty means its C(ansible_host).
        type: str
        default: ""
      sweep_silence_seconds:
        description: How long a node may send no event before it is asked over SSH.
        type: float
        default: 20
      sweep_patience_seconds:
        description: How long to wait for a node that does not answer.
        type: float
        default: 600
