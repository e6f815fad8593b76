"""The life of embedded services."""

import os
import socket
import time
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.names import meter_from
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters import health
from support import meter_daemons as daemons
from support.machine import wait_for


def listening_addresses(pid):
    sockets = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir() if link.is_symlink()}
    rows = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()[1:]]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


@pytest.mark.full
def test_they_serve_a_runner_that_outlives_its_controller_and_end_after_it(lab):
    lab.node("pc", [{"name": "auto", "type": "auto", "fallback": "estimate"}], services_linger_seconds=6)
    with daemons.running(["sleep", "600"]) as runner:
        (lab.memory / "pc").mkdir()
        (lab.memory / "pc/runner.pid").write_text(f"{runner.pid}\n")
        lab.run("attach", "check")
        pids = lab.pid("pc/telegraf.pid"), lab.pid("pc/influxdb.pid")
        assert lab.meters["pc/auto"]["origin"] == "estimated"
        assert listening_addresses(pids[1]) == {"0100007F"}

        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as events:
            events.sendto(b'event,node=pc kind="started"', str(lab.memory / "pc/events.sock"))
        assert wait_for(lambda: lab.database().execute("SELECT kind FROM event"))[0]["kind"] == "started"
        meter = meter_from(lab.meters["pc/auto"])
        gone = meter_from({**lab.meters["pc/auto"], "channels": {"model": None, "other": None}})
        assert health.silent(lab.database(), [meter, gone]) == [gone]

        # Another controller, even one with other settings, neither restarts nor ends them.
        began = time.monotonic()
        lab.run("attach", "stop", telegraf_flush_seconds=1)
        time.sleep(max(began + 9 - time.monotonic(), 0))
        assert (lab.pid("pc/telegraf.pid"), lab.pid("pc/influxdb.pid")) == pids

    wait_for(lambda: not lab.processes())
