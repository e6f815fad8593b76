"""InfluxDB 1.x as a background process."""

from __future__ import annotations

import base64
import socket
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from .._model.errors import JoulelabError
from .._model.maps import ModuleArguments, ModuleResult
from .._system import command, files, web
from .lease import Lease
from .service import Service, make_parent


def describe(options: ModuleArguments) -> Service:
    """`options` are those of the module background_service."""
    return Service("influxdb", Path(options["runtime_dir"]), data_dirs=[Path(options["runtime_dir"], "holders")])


def start(service: Service, options: ModuleArguments, lease: Lease | None) -> ModuleResult:
    home, url = service.directory if lease else Path(options["home"]), options["url"]
    program = options["program"] or unpacked(Path(options["cache_dir"]))
    service.argv = [program, "run", "-config", str(home / "influxdb.conf"), "-pidfile", str(service.pid_file)]
    if not lease:
        service.user, service.data_dirs = options["user"], [home / "data"]
        if service.is_current([home / name for name in ("influxdb.conf", "certificate.pem", "key.pem")]):
            return {"changed": False}
    elif service.pid():
        return {"changed": False, "url": (home / "url").read_text()}
    else:
        url = f"http://127.0.0.1:{_free_port(urlsplit(files.read_text(home / 'url')).port or 0)}"
        service.environment = {"INFLUXDB_HTTP_BIND_ADDRESS": urlsplit(url).netloc}
        make_parent(service.runtime_dir)
        home.mkdir(mode=0o750, exist_ok=True)
        (home / "url").write_text(url)
        (home / "influxdb.conf").write_bytes(base64.b64decode(options["contents"]["influxdb.conf"]))
    service.restart(lambda: _answers(url))
    return {"changed": True, "url": url}


def unpacked(cache_dir: Path) -> str:
    """Returns the distribution's program. Its package is not installed, since that would open it to the network."""
    program = cache_dir / "influxd"
    if not program.is_file():
        with tempfile.TemporaryDirectory() as scratch:
            try:
                command.run("apt-get", "download", "influxdb", cwd=Path(scratch))
                command.run("dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), scratch)
            except JoulelabError as error:
                raise JoulelabError(
                    f"Cannot get InfluxDB from the distribution. {error} Run apt-get update, or set influxdb_program "
                    "to an influxd 1.x, or influxdb_url to an InfluxDB that you have."
                ) from None
            files.write_bytes(program, Path(scratch, "usr/bin/influxd").read_bytes(), 0o755)
    return str(program)


def _free_port(earlier: int) -> int:
    """Prefers the earlier port, which a Telegraf and a runner that outlived InfluxDB still use."""
    with suppress(OSError), socket.create_server(("127.0.0.1", earlier)) as server:
        return int(server.getsockname()[1])
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def _answers(url: str) -> bool:
    with suppress(*web.FAILURES), closing(web.connect(url, 2, verify=False)) as connection:
        connection.request("GET", "/ping")
        return connection.getresponse().status == 204
    return False
