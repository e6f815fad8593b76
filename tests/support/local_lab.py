"""A lab on this machine, with the embedded Telegraf and InfluxDB and invented sensors, driven through the playbooks."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import yaml

from support import ansible, loop, meter_devices, sensor_trees
from support.machine import free_port, processes_naming, wait_for
from support.node import Node

WATTS = 40
WRAP_UJ = 50_000_000  # so the counter wraps every 1.25 s


class LocalLab(ExitStack):
    def __init__(self, base):
        super().__init__()
        self.base = base
        self.memory = Path(tempfile.mkdtemp(prefix="joulelab-test-", dir="/dev/shm"))
        self.hosts, self.nodes, self.clients = {}, {}, []
        self.variables = {"sweep_sync_port": free_port(), "report_page": False, "telegraf_flush_seconds": 1}
        self.variables["joulelab_services"] = "embedded"
        self._started = []

    def add(self, name, directory=None, **variables):
        node = self.nodes[name] = Node(self.base, name, directory)
        if not directory and not os.geteuid():  # on the machine's disk, other tests' I/O would make its runs invalid
            node.directory.rmdir()
            self.enter_context(loop.mounted(self.base / name, size="32G", name="disk"))
        node.home.__init__(node.home.state, self.memory / f"node{len(self.nodes)}")
        counter = sensor_trees.rapl(node.sysfs, "intel-rapl:0", "package-0", WRAP_UJ)
        self.enter_context(sensor_trees.live(counter, lambda: int(time.time() * WATTS * 1e6) % WRAP_UJ))
        self.hosts[name] = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "joulelab_state_dir": str(node.home.state),
            "joulelab_runtime_dir": str(node.home.runtime),
            "joulelab_sysfs": str(node.sysfs),
            "joulelab_disks": [{"name": "disk", "path": str(node.directory)}],
            "joulelab_meters": [{"name": "cpu", "type": "rapl", "interval": "100ms"}],
            **variables,
        }
        return node

    def plug(self, watts):
        """The inventory's entry for a smart plug on loopback. `watts` is a function."""
        pages = {"/": lambda: {"watts": watts()}}
        address = self.enter_context(meter_devices.web(pages))
        return {"name": "plug", "type": "http", "address": address, "watts": "watts", "period": "100ms"}

    @property
    def inventory(self):
        path = self.base / "hosts.yml"
        groups = {"all": {"vars": self.variables}}
        for name, host in self.hosts.items():
            groups.setdefault("clients" if name in self.clients else "nodes", {"hosts": {}})["hosts"][name] = host
        text = yaml.safe_dump(groups, sort_keys=False)
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
        return path

    def play(self, name, *arguments, **variables):
        return ansible.playbook(name, "-i", self.inventory, *arguments, cwd=self.base, **variables)

    def start(self, name, *arguments, **variables):
        """In the background, in a process group of its own, as from a terminal. See `printed`."""
        with (self.base / "printed").open("w") as stream:
            playbook = ansible.command(name, "-i", self.inventory, *arguments, **variables)
            # Tests that a shell starts with & inherit an ignored SIGINT, and the playbook would then ignore Ctrl-C.
            argv = ["env", "--default-signal=INT", *playbook]
            streams = {"stdin": subprocess.DEVNULL, "stdout": stream, "stderr": stream}
            self._started.append(
                subprocess.Popen(argv, cwd=self.base, env=ansible.environment(), start_new_session=True, **streams)
            )
        return self._started[-1]

    def wait_until(self, condition):
        wait_for(lambda: condition() or self._started[-1].poll() is not None, 300)
        assert condition(), self.printed

    @property
    def printed(self):
        return " ".join((self.base / "printed").read_text().split())

    @property
    def bundle(self):
        return (self.base / "results/latest").resolve(strict=True)

    @property
    def manifest(self):
        return json.loads((self.bundle / "manifest.json").read_text())

    @property
    def runs(self):
        with (self.bundle / "runs.csv").open(newline="") as stream:
            return list(csv.DictReader(stream))

    def services(self):
        return processes_naming(self.memory)

    def __exit__(self, *exception):
        for process in self._started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        for node in self.nodes.values():
            if node.home.pid.exists():
                node.ask("stopped", sweep="")
        # Ansible's workers have sessions of their own, so one may outlive a playbook that was killed.
        for pid in (*self.services(), *processes_naming(self.base / "hosts.yml")):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        shutil.rmtree(self.memory, ignore_errors=True)
        return super().__exit__(*exception)
