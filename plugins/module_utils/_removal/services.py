"""Telegraf and InfluxDB, in whichever form they run. InfluxDB's data stays, with the logins that open it."""

from __future__ import annotations

import os
from pathlib import Path

from .._provision.services import detached
from .._provision.services.service import Service, live_pid
from .._system import files, systemd
from .remover import Remover, find_account, is_ours

_TELEGRAF_UNITS = {"node": "joulelab-telegraf.service", "collector": "joulelab-telegraf-collector.service"}
_PROGRAM = "joulelab-telegraf-" + "[0-9a-f]" * 12
_REPOSITORY = (
    Path("/etc/apt/sources.list.d/joulelab-influxdata.sources"),
    Path("/usr/share/keyrings/joulelab-influxdata.asc"),
    Path("/etc/yum.repos.d/joulelab-influxdata.repo"),
)


def telegraf(
    remover: Remover,
    agent: str,
    runtime_dir: Path,
    home: Path,
    program_dir: Path | None,
    account: str,
    system: bool,
    keep_spool: bool,
) -> None:
    if system:
        remover.unit(_TELEGRAF_UNITS[agent])
    _end(remover, Service("telegraf", "", runtime_dir, None))
    remover.paths(*(runtime_dir / name for name in ("events.sock", "telegraf.asked")))
    remover.paths(*(home / name for name in ("telegraf.conf", "readers.pyz", "ca.pem")), *sorted(home.glob(_PROGRAM)))
    spools = [
        path for path in (home / "spool", runtime_dir / "telegraf-spool") if path.is_dir() and not path.is_symlink()
    ]
    if keep_spool:
        for spool in spools:
            remover.left.append(f"{spool}, with the samples of a sweep that has not been collected")
            _disown(remover, spool, account if system else "")
    else:
        remover.paths(runtime_dir / "spool", runtime_dir / "telegraf-spool", *sorted(home.glob("spool/points*.lp")))
        remover.if_empty(home / "spool")
    remover.if_empty(home, runtime_dir, *([runtime_dir.parent] if agent == "collector" else []))
    # On a collector that is also a node, the two share their program and their account.
    others = (unit for name, unit in _TELEGRAF_UNITS.items() if name != agent)
    if system and not any(files.read_text(systemd.UNITS / unit) for unit in others):
        remover.paths(*(sorted(program_dir.glob(_PROGRAM)) if program_dir else []), *_REPOSITORY)
        remover.account(account)


def influxdb(remover: Remover, runtime_dir: Path, home: Path, account: str, system: bool) -> None:
    if system:
        remover.unit("joulelab-influxdb.service")
    _end(remover, Service("influxdb", "", runtime_dir, None))
    remover.paths(runtime_dir / "holders")
    remover.if_empty(runtime_dir)
    if not system:
        return
    # A certificate is ours only beside our configuration. The user's own was copied here from the inventory.
    if (home / "influxdb.conf").exists():
        remover.paths(*(home / name for name in ("certificate.pem", "key.pem", "influxdb.conf")))
    if (home / "data").exists():
        remover.left.append(f"InfluxDB's data and logins, in {home}. Provisioning takes them up again")
        _disown(remover, home / "data", account)
    remover.paths(*_REPOSITORY)
    remover.account(account)


def _end(remover: Remover, service: Service) -> None:
    """A background process, and the files that either form keeps in memory."""
    for pid_file in (service.directory / "watchdog.pid", service.pid_file):
        # A dry run has not stopped the unit, whose process this would be.
        if live_pid(pid_file, str(service.pid_file)) and (service.runtime_dir / f"{service.name}.command").exists():
            remover.changes.do(f"end the process in {pid_file}", detached.end, pid_file, str(service.pid_file))
    remover.paths(service.directory, *(service.runtime_dir / f"{service.name}.{kind}" for kind in ("pid", "command")))


def _disown(remover: Remover, directory: Path, account: str) -> None:
    """Gives the account's files to root. Its number goes to the next that is made, which must not inherit them."""
    if (owner := find_account(account)) and is_ours(owner):
        remover.changes.do(f"give {directory} to root", _give_to_root, directory, owner.pw_uid)


def _give_to_root(directory: Path, owner: int) -> None:
    for folder, folders, names in os.walk(directory):
        for path in (os.path.join(folder, name) for name in (".", *folders, *names)):
            if os.lstat(path).st_uid == owner:
                os.chown(path, 0, 0, follow_symlinks=False)
