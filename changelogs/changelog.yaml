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
  1.2.0:
    release_date: "2026-12-29"
    changes:
      release_summary: >-
        Any setting can be swept or tuned, load can come from the network, and the report says what a year costs. Every
        interval holds the meter's own errors. Bundles stay at format 1. Install
        ``requirements.txt`` again, and upgrade between sweeps: the first provisioning restarts Telegraf and InfluxDB.
      major_changes:
        - >-
          ``settings`` sweeps the block queue, file systems and their options, the power of drives and links, sysctls,
          sysfs files and kernel parameters. ``apply.yml`` and the role ``settings`` make them last. The experiments
          ``file-systems`` and ``device-power`` use them.
        - >-
          Comparisons are made within rounds, and hold the meter's accuracy, lag and steps. The report says which
          settings matter, what limits each conclusion, and what would lift the limit. Summarize old bundles again.
        - >-
          ``via``, ``client_hosts``, the group ``clients`` and ``joulelab_shares`` measure servers, appliances and
          parallel file systems under load over NFS, SMB and iSCSI. The roles ``storage_server`` and ``storage_client``
          and the experiments ``nas-protocols`` and ``network-data-servers`` go with them.
        - >-
          ``tune.yml`` finds a machine's settings within a time budget. ``repetitions`` with ``within`` repeats a cell
          until its efficiency is known, and ``find`` drops cells that cannot be the best.
        - >-
          Workloads can be your own fio job files, write new files, create and delete small ones, and wait for a steady
          state. The experiments ``server-mixes`` and ``emerald-style`` use them.
        - >-
          The report and the terminal lead with idle watts, kWh and money a year, give one effect for each factor, and
          the command that applies the advice. A comparison leads with what changed, and its column ``bundle`` holds the
          names of the directories.
      minor_changes:
        - An experiment needs no workloads, a goal no settings, and an imported log no runs. ``idle`` is shipped.
        - "``-e goal=`` summarizes a bundle for another day, price or limit. A goal takes ``price_per_kwh``."
        - "``-e paper=`` writes figures and tables for print. ``summary-short.csv`` and ``CITATION.cff`` are new."
        - "``remove.yml`` takes our services, accounts and units away, and keeps results and disks' contents."
        - A sweep passes provisioning by where it would change nothing, and the quickstart reports sooner.
        - The plan shows the goal, and lists the runs only with ``-v``. A sweep prints no ``changed`` for its own records.
        - >-
          Workloads take ``bssplit``, ``bsrange``, ``percentage_random``, ``filesize``, ``total_iops``, ``total_rate``,
          and compressible or dedupable data. New columns give the share of reads, the warm-up and capacity per watt.
        - Runs whose mix or rate is not that of their label get a warning, also in old bundles and imports.
        - Disks take ``filesystem`` and ``reformat``. Meters take ``accuracy``, ``timeout`` and ``reading=change``.
        - New meters ``home_assistant``, ``kasa`` and ``quarch``. The playbook ``meters.yml`` tries the meters alone.
        - Each setting gets three or more idle baselines, within the rounds, so a sweep takes longer.
        - New columns for a run's tail, the meter's lag and accuracy, the error of idle power, and each observed setting.
        - A nightly alarm stays raised until results recover or you accept the change, and keeps a failure's cause.
        - Each role has a README, works alone or says what it lacks, and shows a true ``--diff``.
        - The collection now needs ``community.crypto``, and the Python libraries tomlkit and python-kasa.
        - >-
          Imports read fio's terse output, client/server JSON from 3.39, Shift-JIS, and logs with comment marks, marker
          lines or pairs of name and value. They take ``accuracy``, ``flushed``, ``ramp_time``, ``appended`` and
          ``reading=change``. Imports and inventories accept each other's words for a meter.
        - "``-e strict=true`` fails a sweep, an import or a summary on any invalid run, after writing the results."
        - Preconditioning is a step of the sweep, in its plan and its journal.
        - A document may expand to 200,000 values, and nest 40 levels deep.
        - Debian 13 and Ubuntu 22.04, 24.04 and 26.04 are tested. A sudo password works beside sudo-rs.
        - The plan leaves out io_uring where the kernel refuses it, and direct requests below a disk's sector size.
      bugfixes:
        - A paced run that fio ends inside its ramp fails, where it was metered after its end.
        - A run that a meter slower than declared may have got over 2% wrong gets a warning.
        - The plan's bytes count ramps, and both directions of a paced mix.
        - A missing database on InfluxDB 3 is explained, and ``ipmi`` asks as operator where a BMC refuses ``user``.
        - Writes that repeat a block in the cache or are not flushed, and work that cannot be checked, are flagged.
        - >-
          Written data no longer compresses, which costs some CPU time. With ``cache=warm`` the window holds the
          workload, and not the pre-read. btrfs and NVMe multipath heads have device counters.
        - Imported runs that overlap under one meter are one system. Nodes that take turns are ranked on their own power.
        - Late meters and coarse counters are corrected, and a stuck, zero or reversed channel in a sum is flagged.
        - >-
          Advice counts idle time, distrusts a single baseline, and passes over settings that timed out or that
          ``apply.yml`` cannot set in full. The ``estimate`` meter gives no advice.
        - Resume refuses a changed scheduler, read-ahead, mount option, kernel command line or governor.
        - A damaged bundle is refused and its results are kept. What a killed import left is not read.
        - >-
          Imported fio jobs are timed and labelled as they ran. Units in column names are converted, logs of several
          series are refused, glitches are left out, and absurd figures are invalid.
        - A sweep in which every run failed exits with an error. The printed commands keep your variables, and no secret.
        - "``sweep_plan`` and ``sweep_tally`` write nothing in check mode."
        - >-
          Meters are read as their makers document them. ``mib=rpdu`` is apparent power, Ampere's rails are apart, and a
          probe's ``scale`` that the oscilloscope applies already is refused. On a Shelly 3EM, outlet 0 is the first
          clamp and no longer the total.
        - >-
          ``erase=true`` holds for one disk, once, so it does not pass to the next disk in a USB dock. ``erase_again``
          renews it.
        - >-
          A CPU limit that the kernel imposed is no longer saved as yours. Pinned frequencies hold on AMD's drivers and
          past intel_pstate's percentages, or are refused, and ``frequency=all`` plans only steps that hold.
        - tuned keeps its profile during a sweep, and neither it nor Armbian's boot script overrides a lasting setting.
        - Kernel parameters reach Ubuntu's ``current/cmdline.txt`` on a Raspberry Pi.
  2.0.0:
    release_date: "2027-01-01"
    changes:
      release_summary: >-
        A watch tells what a machine costs in its normal use and what wakes its disks, and a second watch checks the
        saving that a tuning promised. Pools are resolved to their drives, any program can be a workload, and one set of
        textbook methods answers every comparison. Defaults are safer, which breaks some experiments and inventories.
        Bundles stay at format 1. Upgrade between sweeps, read the breaking changes, and run ``provision.yml`` once.
      breaking_changes:
        - >-
          A ``summary.json`` of an earlier release must be renewed before the report, the dashboard or ``apply.yml`` use
          it. Run ``summarize.yml`` once on the bundle; its measurements open as before.
        - >-
          Buffered reads of which the disk served under 75% are invalid, also in imports. If reads from memory are
          meant, add ``cache: warm`` to the workload, or ``factors: {cache: warm}`` to the import.
        - >-
          Nodes need fio 3.17 or later, because 3.16 can start its I/O before the measured window. Upgrade fio there.
        - >-
          The first format of any ``device`` needs ``erase: true``, even if it looks blank, because data with no
          signature could be missed. Upgrade: add ``erase: true`` to each device that has not been provisioned yet, or
          that you clear with ``wipefs``. Disks that are already provisioned need nothing. If ``erase: true`` is used
          up, a blank-looking replacement needs ``erase_again``.
        - >-
          Scratch directories are now marked, and only marked ones are deleted, never through a link or a mount. An
          unmarked ``joulelab-scratch-*`` directory or ``.joulelab-filler`` file that a killed run of an earlier version
          left now counts as yours: it blocks formats, and runs that need its name fail and name it. Upgrade: delete it
          by hand.
        - >-
          A level that adds a risk is now tried or applied only with consent, in sweeps too. That includes every power
          state of a SATA link, an NVMe drive, a PCIe link or a hard disk that is deeper than the one found, a write
          cache that was off, a disabled CPU idle state and longer write-back delays. The plan lists what it left out.
          To upgrade, name the keys in the experiment, as in ``goal: {accept_risks: [aspm]}``, and for the role
          ``settings`` or an older bundle in ``settings_accept_risks``. The shipped ``device-power`` has such a line to
          uncomment.
        - >-
          A sweep writes no more than its plan says. An unpaced write run that only time ends now stops, with a warning,
          after ``disk_write_speed`` (600M) times its length, which only disks faster than SATA reach. To keep the whole
          runtime on NVMe, add ``disk_write_speed: 7G`` to the experiment.
        - >-
          The quickstart writes under 4 GB: its large writes are paced and are called ``large-paced``, and ``small``
          moves at most 768 MiB. ``nas-governor`` paces its backup at 100 MiB/s. To compare with earlier results, keep a
          copy of the old experiment file.
        - >-
          The InfluxDB that we run speaks HTTPS. Run ``provision.yml`` once. Write ``https://`` in
          ``influxdb_controller_url`` and ``influxdb_node_url`` if you set them, and give Grafana the new address and
          ``JOULELAB_INFLUXDB_CA``. ``influxdb_tls: false`` keeps HTTP.
        - >-
          Nodes no longer get your own InfluxDB's full login. Make one that may only write, and set
          ``influxdb_node_username`` and ``influxdb_node_password``, or ``influxdb_node_token``. Then change the
          password that the nodes had.
        - >-
          With a login, an address with no scheme means TLS, for ``influxdb_url`` and the meters ``home_assistant``,
          ``http``, ``influxdb`` and ``mqtt``. For a server without TLS, write ``http://`` or ``tcp://`` and its port.
        - >-
          The module ``cpufreq_lasting`` is removed. Use the role ``cpufreq``, or ``settings_lasting`` with ``node:
          {cpu: SETTING}``; to undo, give it ``state: absent`` and ``scope: cpu``.
        - >-
          A meter in the inventory no longer takes ``resolution``, ``dc`` or ``wrap_joules``, and one in an import
          description no longer takes ``resolution`` or ``wrap_joules``. Write ``resolution_w``, ``ac: false`` and
          ``wraps_at`` (in the counter's own unit, not in joules); the error names the new key.
        - >-
          New rows of a table cannot be added to a bundle into which release 1.1 imported a table, because they could be
          counted twice. Such a bundle still opens whole; to add runs, import all tables into a new bundle.
        - >-
          A sweep with a ``goal``, a real meter and an ``idle`` of 30 s or more now takes up to 73 minutes longer (20
          without hard disks), and its hard disks sleep and spin up once. This holds for nightly sweeps too. To keep the
          old length, add ``long_rest: 0`` to the experiment.
        - >-
          Intervals are no longer corrected over a whole summary, and ``effects`` are ratios during the runs, with the
          tails in the interval and in ``ratio_with_tail``. Run summarize.yml again on stored bundles before you compare
          their figures with new ones.
        - >-
          Paced and unpaced work, and the operations of two different commands, are no longer compared. If two commands
          count the same thing, add ``compare: [{factor: workload}]``.
        - >-
          Reads from ZFS's cache are now invalid, where they had a warning. Measure in a dataset with
          ``primarycache=metadata``, or use files of four times the cache.
        - >-
          ``standby: true`` spins down every hard disk but the system's, and baselines record every hard disk of the
          machine. In ``disk_power``, a pool's drives are named like ``SERIAL (disk)``, so read those keys in place of
          the disk's name.
        - >-
          In a pool, ``device_write_bytes`` no longer holds copies and parity. For each drive's own bytes, read
          ``drives`` in the journal.
        - >-
          A command's ``{directory}`` and working directory are empty at the start of each run. Make what an earlier run
          used to leave there in ``before``.
        - >-
          The window of a command that has ``{directory}`` ends after a sync, and its ``bytes`` are checked against the
          drives, also in stored bundles. If they were not meant to reach the disk, report only ``operations``.
        - >-
          Job files are refused for what inline workloads are refused for, such as ``iodepth`` above 1 with a
          synchronous engine or with buffered libaio, ``time_based`` with no ``runtime``, and ``ramp_time`` with no
          ``time_based``. The plan names the line and the fix. To keep the same load, set ``iodepth=1`` or remove the
          ``time_based``.
        - >-
          Latency includes the wait for ``fsync``, ``fdatasync`` and ``sync_file_range``, so ``max_latency`` sees it.
          Stored runs keep their figures. Expect one step in the nightly latency of such workloads, and review
          ``max_latency``.
        - >-
          A report shows the replacement analysis only on request. Set ``replacement: true`` in the experiment, or
          ``report_replace_on``. ``summary.json`` always has it.
        - >-
          A report of a sweep with workloads shows the yearly cost only with a goal or a long rest. Add ``-e
          price_per_kwh=...`` to see it. Figures of over 16 lines are left out. ``summary.json`` has the data of both.
        - >-
          ``method`` can no longer name a figure or table of a paper. Rename it.
        - >-
          An imported power log with no runs gets a watch's answer, and is no longer cut into idle baselines. Its
          ``costs`` entry stays, but has no interval from less than a week, and ``baselines`` is empty. To get
          baselines, for example to compare the log with a sweep, list the times under ``idle``. Run summarize.yml once
          on an older bundle to renew its summary.json.
        - >-
          A lasting governor, frequency, epp or boost is refused while auto-cpufreq, cpufreqd or (on a CPU with epp)
          power-profiles-daemon runs, since that overrode it. Use that program's own setting, or mask its unit.
        - >-
          In ``summary.json``, an entry of ``tunings[].changes`` now stands for a disk and its ``alike`` disks, and its
          worth is for all of them. Read ``disk_settings`` of the recommendation for each disk. A tuning that an earlier
          release left unfinished should be started anew.
      removed_features:
        - >-
          The modules ``sweep_open``, ``sweep_plan``, ``sweep_runner``, ``sweep_status``, ``sweep_tally``,
          ``sweep_wait``, ``sweep_step`` and ``sweep_login``, and the filters ``refusals`` and ``meter_mates``. Use the
          role ``sweep`` or the playbooks.
        - >-
          The modules ``telegraf_agent``, ``telegraf_service``, ``influxdb_server`` and ``influxdb_service``. Use the
          roles ``telegraf`` and ``influxdb``. The modules that the reference listed as steps of a sweep are now all
          private to the roles.
        - >-
          The module ``meters_describe``, and the entry points ``describe`` and ``provision`` of the role ``meters``.
          Use its ``attach`` and its ``main``. For ``describe`` of the role ``node``, use the module ``node_info``.
      major_changes:
        - >-
          ``watch.yml`` records a machine for up to a month, and reports its yearly cost, whether its disks sleep, which
          programs wake them, and suspects for high idle power. It needs no fio, InfluxDB or second machine.
        - >-
          ``tune.yml`` tries settings that only work together, sets drives of one kind together, and advises a spin-down
          time with its saving, wear and wait. With ``watched``, it tunes for the days that were watched.
        - >-
          ``summarize.yml`` on a watch before ``apply.yml`` and one after it says yes or no, with the real saving beside
          the promised one.
        - >-
          The year is summed from settled idle power, sleeping disks and spin-ups. Its times come from a watch, or from
          ``times`` in the goal's day.
        - >-
          A ``path`` may lie on mdraid, LVM, LUKS, bcache, btrfs, ZFS or mergerfs. Settings reach every drive under it,
          and the drives' counters check the work.
        - >-
          Every comparison says "one is better", "about the same" or "too few runs", with how many would do. Three runs
          now show plain differences. ``compare`` declares the comparisons that lead the report and decide when
          repetitions end.
        - >-
          A nightly sweep with a pinned baseline shows a loss of 10% on the first night, and says when a loss is not yet
          certain.
        - >-
          Any program can be a workload. It needs no JSON, takes ``before`` and ``after``, and its further JSON keys
          become columns.
        - >-
          A bundle holds what it takes to repeat it, and ``verify.yml`` checks its results. Levels, disks and workloads
          can be added to a finished sweep.
        - >-
          A paper gets its method as text, with references, and can have power traces, tables of ratios and single runs
          as dots.
      security_fixes:
        - >-
          Provisioning, ``apply`` and a sweep's remounts keep ``nosuid``, ``nodev``, ``noexec``, your other options and
          the fsck pass of a disk's line in ``/etc/fstab``. Undoing an earlier release's ``apply`` gives back the
          options that it dropped; check the fsck pass yourself.
        - >-
          Variables given with ``-e`` are no longer written under ``~/.cache/joulelab/variables``; the printed commands
          name those to give again. The next sweep removes the files that are there.
        - >-
          A killed playbook no longer leaves logins under ``~/.ansible/tmp``.
        - >-
          The nightly script no longer copies passwords and tokens from ``ANSIBLE_*`` environment variables. Run
          nightly.yml again to rewrite it, and put any that a night needs in Ansible Vault.
        - >-
          Messages show only the scheme, host and port of a meter's, webhook's or InfluxDB's address.
        - >-
          An error about a share no longer repeats its password.
      minor_changes:
        - >-
          The manual is half as long, and its pages have new names. The README lists them.
        - >-
          ``-e price_per_kwh=`` and ``-e currency=`` work in every playbook that measures or summarizes. A goal takes
          ``currency`` and ``max_spin_ups``.
        - >-
          A network meter is tried before anything is installed.
        - >-
          A risky level under which a drive or link has an error is ended at once, and never advised.
        - >-
          A scrub or rebuild is named in the plan, and makes the runs that it overlaps invalid. A step in a cell's runs,
          and a baseline that still sinks, get a warning.
        - >-
          Nightly sweeps watch idle power by default, and raise one alarm for it. ``worse: {idle_watts: off}`` ends
          that.
        - >-
          A share's ``stored_on`` names what holds it on its servers. Without it, a server with several drives gives
          ``work not checked``.
        - >-
          ``runs.csv`` has the new columns ``uncorrected_joules``, ``pool_branch``, ``spin_up_joules``,
          ``spin_up_seconds`` and ``occasion``.
        - >-
          ``idle_watts`` in ``costs`` is the power once the machine has been left alone, and ``awake_watts`` that before
          its disks sleep.
        - >-
          Imports read more forms of terse output and of logs. Job files and traces may be in UTF-16, Windows-1252 or
          Shift-JIS.
        - >-
          The roles ``telegraf`` and ``influxdb`` take ``telegraf_state`` and ``influxdb_state``.
        - >-
          The unit ``joulelab-settings`` replaces ``joulelab-cpufreq``, at the next provisioning or ``apply.yml``.
        - >-
          A sweep provisions each time, so it starts some seconds later. ``joulelab_provision: false`` skips that.
        - >-
          Answers start with the verdict, and give a saving as a positive amount. A report with a goal or a watch folds
          its statistics away. Figures fit a phone, and a warning says what to do. Undo says what each
          setting went back to.
      bugfixes:
        - >-
          A setting whose speed or latency may be past a bound only by noise is no longer ruled out. The advice
          says that it might meet the goal, and a tuning goes on while it has time.
        - >-
          A logout during a night no longer ends its sweep. Run ``nightly.yml`` again to get that. With cron under
          systemd, it takes ``loginctl enable-linger``.
        - Progress and the commands to stop reach a log file or a pipe at once, and not when the playbook ends.
        - A stop that came just as a workload started could kill the runner before it had restored the node.
        - With ``--diff``, each diff stands under the name of its own task.
        - A mount point whose name has a Unicode space is read correctly.
        - >-
          A disk is not formatted again while it has btrfs subvolumes, snapshots, a second device or a mount inside it,
          nor after a killed format unless it still looks half formatted. ``erase: true`` no longer erases one device of
          a btrfs that has several.
        - >-
          An import no longer deletes a directory of yours named ``.import-*`` beside the bundle.
        - >-
          Lasting settings outlast TLP, powertop and OpenMediaVault, and reach every drive of a btrfs. Run ``apply.yml``
          again on such a machine.
        - >-
          Undo keeps your later edits, removes lasting kernel parameters, and lists what it could not put back.
          ``remove.yml`` does all that it can when a step fails, and keeps the samples of a sweep that was not
          collected.
        - >-
          Settings come back on a disk that was unmounted, and when two sweeps overlap. A sweep no longer loses the
          scheduler's tunables, the read-ahead or a lasting spin-down time, and leaves alone a SATA port that it could
          not put back.
        - >-
          Kernel parameters are refused where systemd-boot starts the machine, since they had no effect. A run fails if
          a mount option is not in effect.
        - >-
          Runs and baselines during which another program used a drive are invalid. So are runs on tmpfs, ``stat`` runs
          from the cache, and reads of a share that hardly crossed the network. Reads with ``cache: warm`` are not
          ranked against disks.
        - >-
          The ``file`` and ``mail`` workloads of ``file-systems`` read a third from the cache. They now use ``randrw``,
          so their figures differ.
        - >-
          On OpenZFS, a run's writes are flushed inside its window. Resuming no longer fails because a pool's size has
          moved.
        - >-
          The correction for a late meter gave wrong joules where power was not flat. Summarize old bundles again.
        - >-
          Stale and impossible readings no longer count. In a plug's log with no runs, time at 0 W and long stretches of
          high power do. Import such logs again.
        - >-
          Drift no longer passes for a change. One slow run no longer erases a win, and a second bundle no longer
          changes the first one's verdicts.
        - >-
          Savings of ``spindown`` and ``disk_apm`` are no longer quoted from short baselines, which overstated them. A
          spin-up, and a drive that disks share, count once. hd-idle keeps running in a sweep.
        - >-
          Text from fio before 3.26 was read up to 9% low, ``--status-interval`` added runs to terse output, and a
          scaled factor ignored ``decimal``. Import such files into a new bundle.
        - >-
          The plan's bytes count warm-ups, metadata runs, and a job file's ``offset`` and ``verify``. The default tuning
          writes under 100 GB.
        - >-
          Captions say what each interval is, and bars no longer show a difference that the comparison does not find.
        - >-
          A sweep over the network leaves alone the nodes that have no part in it, and no data in an SMB recycle bin.
          NFS 4 is left out on a node with ``fsid=0``.
        - >-
          NFS and iSCSI services that we install no longer start at boot. Disable those of an earlier release with
          ``systemctl disable``.
        - >-
          ``nightly.yml`` keeps ``-e`` variables, and an experiment with no workloads no longer raises "missing runs"
          every night.
        - >-
          With embedded services, the samples of a sweep that was not collected survive a later sweep and a reboot. In a
          container, Telegraf and InfluxDB no longer keep disks mounted.
        - >-
          A sweep no longer ends now and then with ``Task failed: 'outcome'`` and no summary.
        - >-
          Nothing is deleted through a mount that a command has left in its working directory.
        - >-
          A runner that does not start within 300 s is called off. It used to go on and change settings after the
          playbook had failed.
        - >-
          A log of elapsed times that ends in another table is refused, where that table was read as samples.
        - >-
          The commands to stop and reattach are printed once, and not for each batch.
