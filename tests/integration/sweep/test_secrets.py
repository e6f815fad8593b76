"""Secrets are neither printed nor left in files."""

import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import yaml

from support import ansible, meter_devices
from support.machine import free_port, processes_naming, wait_for
from support.node import write_experiment

SECRET = "hunter2"


def holding_it(directory):
    found = {path: path.read_bytes() for path in directory.rglob("*") if path.is_file() and path.suffix != ".img"}
    texts = {path: gzip.decompress(data) if path.suffix == ".gz" else data for path, data in found.items()}
    return [path for path, data in texts.items() if SECRET.encode() in data]


def test_a_killed_playbook_leaves_no_login_behind(tmp_path):
    home, ready = tmp_path / "home", tmp_path / "ready"
    tasks = [
        {"ansible.builtin.import_role": {"name": "joulelab.storage.influxdb", "tasks_from": "attach"}},
        {"ansible.builtin.shell": f"touch {ready}; while [ -e {ready} ]; do sleep 0.1; done"},
    ]
    (tmp_path / "play.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    login = {"influxdb_url": f"http://127.0.0.1:{free_port()}", "influxdb_username": "me", "influxdb_password": SECRET}
    argv = ansible.command(tmp_path / "play.yml", ansible_python_interpreter=sys.executable, **login)
    environment = ansible.environment(ANSIBLE_LOCAL_TEMP=str(home))
    with subprocess.Popen(argv, env=environment, stdin=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            wait_for(lambda: ready.exists() or process.poll() is not None, 120)
            links = [path.resolve() for path in home.glob("*/joulelab/*") if path.is_symlink()]
            in_memory = [path for link in links for path in holding_it(link)]
            on_disk = holding_it(home)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            ready.unlink()
    assert on_disk == []
    assert [path.is_relative_to("/dev/shm") for path in in_memory] == [True]
    wait_for(lambda: not links[0].exists() and not list(home.glob("*/joulelab")))


def test_a_key_in_a_meters_address_is_not_printed(lab):
    address = lab.enter_context(meter_devices.web({}))
    meter = {"name": "plug", "type": "http", "address": f"{address}/{SECRET}/a?b={SECRET}", "watts": "w"}
    lab.add("n1", joulelab_meters=[meter])
    printed = lab.play("meters", "-v", "--diff", succeeds=False)
    assert "404" in printed
    assert SECRET not in printed


def test_a_sweep_keeps_no_key_and_no_variable(lab):
    commands = []

    def watts():
        commands.extend(Path(f"/proc/{pid}/cmdline") for pid in processes_naming(f"key-{SECRET}"))
        return {"w": 20}

    address = lab.enter_context(meter_devices.web({f"/key-{SECRET}": watts}))
    lab.add("n1", joulelab_meters=[{"name": "p", "type": "http", "address": f"{address}/key-{SECRET}", "watts": "w"}])
    work = write_experiment(lab.base, {"size": "1M", "rate": "1M", "runtime": "3s", "time_based": True})
    printed = lab.play("sweep", "-v", "--diff", "-e", f"mine={SECRET}", experiment=work, report_page=True)
    assert "Give these again with -e: mine" in printed
    assert SECRET not in printed
    assert (holding_it(lab.base), commands) == ([lab.inventory], [])
