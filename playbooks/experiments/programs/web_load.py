"""Serves a page from nginx on loopback, loads it with wrk, and prints what a `command` workload has to print.

Usage: web_load.py CLIENTS SECONDS
"""

from __future__ import annotations

import json
import math
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

THINK_MS = 500  # each client waits this long between requests, so the load grows with their number
SERVER = """
daemon off; pid nginx.pid; error_log stderr; worker_processes auto;
events { worker_connections %(connections)d; }
http {
    access_log off; gzip on; keepalive_requests 1000000;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    server { listen 127.0.0.1:%(port)d backlog=%(connections)d; root .; }
}
"""
CLIENT = """
wrk.headers["Accept-Encoding"] = "gzip"
function delay() return math.random(0, 2 * %d) end
function done(s, latency)
    print(s.requests - s.errors.status, s.errors.connect + s.errors.status, s.duration, latency.mean,
          latency:percentile(50), latency:percentile(95), latency:percentile(99))
end
"""


def start_server(home: Path, clients: int) -> tuple[subprocess.Popen, int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (home / "index.html").write_text("".join(f"<p>Article {n}, at {n * 37 % 1000} cents</p>\n" for n in range(1000)))
    (home / "nginx.conf").write_text(SERVER % {"port": port, "connections": 2 * clients + 64})
    server = subprocess.Popen(["nginx", "-p", str(home), "-c", "nginx.conf"])
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return server, port
        time.sleep(0.02)
    raise SystemExit("nginx did not start")


def main(clients: int, seconds: int) -> None:
    os.umask(0o022)
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        home = Path(name)
        home.chmod(0o755)  # started by root, nginx reads as nobody
        (home / "client.lua").write_text(CLIENT % THINK_MS)
        server, port = start_server(home, clients)
        try:
            argv = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}", "-sclient.lua", f"http://127.0.0.1:{port}/"]
            output = subprocess.run(argv, cwd=home, stdout=subprocess.PIPE, text=True, check=True).stdout
            end = time.time()
        finally:
            server.terminate()
            server.wait()
    requests, errors, microseconds, *latency = map(float, output.splitlines()[-1].split())
    if errors:
        raise SystemExit(f"{errors:.0f} connections or requests failed")
    report = {"operations": requests, "start": end - microseconds / 1e6, "seconds": microseconds / 1e6}
    print(json.dumps({**report, "latency_us": dict(zip(("mean", "p50", "p95", "p99"), latency))}))


if __name__ == "__main__":
    main(int(sys.argv[1]), math.ceil(float(sys.argv[2])))
