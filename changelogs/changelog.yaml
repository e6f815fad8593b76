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
    release_date: "2026-12-31"
    changes:
      release_summary: >-
        Safer defaults, and a smaller collection. Bundles stay at format 1. Upgrade between sweeps, and run
        ``provision.yml`` once.
      breaking_changes:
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
          by hand. (If the node still has that sweep's saved state, the earlier version's runner deletes its directory
          at the next contact, as before.)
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
          The report, the dashboard and ``apply.yml`` no longer read a ``summary.json`` that release 1.1 wrote. Run
          ``summarize.yml`` on the bundle once; its measurements open as before.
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
          The report begins by naming each disk whose work could not be checked.
        - >-
          A command's ``{directory}`` is now a folder of its own inside the scratch directory.
        - >-
          ``runs.csv`` has a new column, ``uncorrected_joules``.
        - >-
          The unit ``joulelab-settings`` now also sets the lasting CPU setting at boot. The next provisioning or
          apply.yml converts a node's ``joulelab-cpufreq`` unit and its record.
        - >-
          apply.yml checks a recommendation's CPU setting together with the other settings, before it changes any.
        - >-
          Job files and traces are read in the same encodings as power logs: UTF-8, UTF-16, Windows-1252 and Shift-JIS.
        - >-
          The roles ``telegraf`` and ``influxdb`` take ``telegraf_state`` and ``influxdb_state``. ``absent``, like
          ``tasks_from: remove``, also removes their files and accounts.
        - >-
          A sweep runs the provisioning roles each time, so it starts some seconds later. ``joulelab_provision: false``
          skips them.
        - >-
          The report's figures and those for a paper are now drawn alike, so spacing and legends differ a little. The
          choice between ``table`` and ``table*`` now rests on the font's real widths.
        - >-
          Nodes that keep in step now prove the sweep's token with the same challenge as clients do. The ports are
          unchanged.
      bugfixes:
        - >-
          Runs and baselines during which another program used one of the machine's drives are invalid (``foreign
          I/O``), and the drive is named. Older bundles are judged by the counters that they hold.
        - >-
          Reads with ``cache: warm`` are not compared between disks or named as the best, and are invalid if the cache
          did not hold the files.
        - >-
          These are invalid too: fio runs on tmpfs or ramfs, ``metadata: stat`` answered from the cache, and reads of a
          share that hardly crossed the network. A mix that did not happen as labelled is not compared with other mixes.
        - >-
          The ``file`` and ``mail`` workloads of the experiment ``file-systems`` use ``randrw``. A third of their reads
          came from the cache, so their figures differ from earlier ones.
        - >-
          Work on LVM, LUKS and bcache is checked against the disks beneath where the kernel's ``iostats`` is off for
          it.
        - >-
          A disk behind a bridge that refuses ATA commands is no longer taken to be in standby.
        - >-
          A sweep leaves hd-idle running, so disks sleep as usual. The plan and the report list the services and timers
          that are paused.
        - >-
          A disk is not formatted again, in a sweep or by ``apply -e undo=true``, while it has btrfs subvolumes,
          snapshots or a second device, while only a part of it is mounted, or while something is mounted inside it.
        - >-
          ``erase: true`` no longer erases one device of a btrfs that has several.
        - >-
          After a killed format, a disk is formatted only if it still looks half formatted. One that does not mount is
          left alone.
        - >-
          If a file that was stored during a sweep keeps a disk from getting its file system back, its line in
          /etc/fstab is changed to match, and the sweep's mount options are taken off.
        - >-
          Mount options are read back, and a run fails if one is not in effect. When another mount namespace holds the
          disk, the error names the process and its unit, and the disk stays mounted.
        - >-
          An import no longer deletes a directory of yours named ``.import-*`` beside the bundle.
        - >-
          The correction for a late meter now only moves the window. It gave wrong joules for runs whose power is not
          flat. What stays uncertain is in ``sampling_error_percent``, so short runs under a slow meter read a little
          lower and more often get the warning ``meter lag``. Summarize old bundles again to get the new figures.
        - >-
          The stated error now also holds a coarse counter's unseen ends, the clocks' error, and the likely misalignment
          of an imported log.
        - >-
          In a plug's log with no runs, time at 0 W (or with a counter that stands still) counts, so a machine that is
          off costs nothing. Long stretches of high power are kept, and false readings no longer take true ones with
          them. Summarize such bundles again, or import them anew if they have false readings.
        - >-
          A run or baseline in which a wall or board meter reads next to nothing, or far too much, is invalid
          (``impossible reading``).
        - >-
          An old value that a meter repeats no longer counts (``stale reading``). A Home Assistant state that is over an
          hour old is not stored, nor is a retained MQTT message after a lost connection.
        - >-
          Undo keeps your later edits of ``/etc/fstab``, ``/etc/default/cpufrequtils`` and the kernel's command line,
          and leaves a retired disk alone.
        - >-
          ``apply -e undo=true`` undoes all that it can, lists what is left and fails. A setting that it could not put
          back is no longer set at the next boot.
        - >-
          A disk that is unmounted during a sweep, or before an undo, gets its settings back. If a drive is unplugged,
          its saved settings are kept and the playbook fails.
        - >-
          Two sweeps with different runtime directories no longer save each other's settings as the original. The second
          one fails.
        - >-
          A SATA port that the kernel leaves to the firmware is no longer offered for ``sata_link_power``, since its
          policy could not be put back.
        - >-
          A sweep no longer loses the I/O scheduler's tunables, the read-ahead after a btrfs remount or a switch of
          write cache, or a spin-down time that ``apply`` made last.
        - >-
          The default tuning writes under 100 GB on a node: its backup is paced, and a read at full speed tests the
          limit on speed. No tuning passes the bytes in its plan.
        - >-
          The plan counts the longest warm-up and the journal of metadata runs, and says that it cannot count what a
          command writes.
        - >-
          ``remove.yml`` keeps the spools of a sweep that was not collected, removes a nightly timer for a user with
          sudo, and does all that it can when one step fails.
        - >-
          With embedded services, a plug's samples for a sweep that was not collected survive a later sweep and a
          reboot.
        - >-
          In a container, Telegraf and InfluxDB no longer keep disks mounted.
        - >-
          A sweep no longer ends now and then with ``Task failed: 'outcome'`` and no summary.
