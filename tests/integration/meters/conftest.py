import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle import journal
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._embedded.process import live_pid
from ansible_collections.joulelab.storage.plugins.module_utils._influx.client import Client
from support.ansible import playbook
from support.machine import processes_naming


class Lab:
    """Local nodes with embedded services, driven through the role's entry points alone."""

    def __init__(self, folder):
        self.folder = folder
        self.memory = Path(tempfile.mkdtemp(prefix="joulelab-test-", dir="/dev/shm"))
        self.nodes = {}
        self.variables = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        self.meters = {}
        self.environment = None

    def node(self, name, meters, **variables):
        places = {"joulelab_runtime_dir": self.memory / name, "joulelab_sysfs": self.folder / name}
        self.nodes[name] = {"joulelab_meters": meters, **places, **variables}

    def run(self, *steps, arguments=(), **options):
        inventory = self.folder / "inventory.json"
        inventory.write_text(json.dumps({"nodes": {"hosts": self.nodes, "vars": self.variables}}, default=str))
        answers = Path(tempfile.mkdtemp(dir=self.folder))
        path = Path(__file__).with_name("steps.yml")
        output = playbook(
            path, "-i", inventory, *arguments, env=self.environment, steps=steps, answers=answers, **options
        )
        for answer in (json.loads(path.read_text()) for path in answers.iterdir()):
            self.meters.update({meter["id"]: meter for meter in answer["meters"]})
            self.collected = answer["collected"]
        return output

    def pid(self, path):
        return live_pid(self.memory / path)

    def processes(self):
        return processes_naming(self.memory)

    def database(self):
        return Client(next(self.memory.glob("*/influxdb/url")).read_text(), "joulelab")

    def bundle(self, records):
        """`records` gives each node's journal."""
        manifest = {"kind": "sweep", "nodes": {name: {} for name in self.nodes}, "meters": list(self.meters.values())}
        bundle = Bundle.create(self.folder / "bundle", manifest)
        for node, listed in records.items():
            bundle.attempt_dir(node, 1).mkdir(parents=True)
            (bundle.attempt_dir(node, 1) / "journal.jsonl").write_bytes(b"".join(map(journal.encode, listed)))
        return bundle

    @staticmethod
    def window(node, start, end, run=1):
        return {"type": "run", "run": run, "node": node, "disk": "ssd", "start": start, "end": end} | {
            "seconds": end - start,
            "bytes": 10**9,
        }


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    for pid_file in lab.memory.rglob("*.pid"):
        if pid := live_pid(pid_file, str(lab.memory)):
            os.killpg(pid, signal.SIGKILL)
    shutil.rmtree(lab.memory, ignore_errors=True)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack
