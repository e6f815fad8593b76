"""Pausing the daemons and timers that fight over frequency or wake the disks."""

from __future__ import annotations

from pathlib import Path

from . import command

# A pause that stays in /run cannot outlive a reboot. thermald and cron are left alone on purpose: one protects the
# hardware, and the other would skip a backup for good, whereas timers catch up. So is hd-idle, without
# which the disks would not sleep as they usually do.
GOVERNING = ("tuned", "tuned-ppd", "tlp", "power-profiles-daemon", "auto-cpufreq", "cpufreqd", "ondemand")
# Stopped, tuned would roll its whole profile back, and another machine would be measured. It is frozen instead.
_FROZEN = "tuned.service"
WAKING = ("smartd", "smartmontools", "packagekit", "fwupd")
PERIODIC = (
    "anacron",
    "apt-daily",
    "apt-daily-upgrade",
    "dnf-automatic",
    "dnf-automatic-install",
    "dnf-makecache",
    "dpkg-db-backup",
    "e2scrub_all",
    "fstrim",
    "fwupd-refresh",
    "logrotate",
    "man-db",
    "mdcheck_continue",
    "mdcheck_start",
    "mlocate-updatedb",
    "motd-news",
    "plocate-updatedb",
    "raid-check",
    "sysstat-collect",
    "systemd-tmpfiles-clean",
)


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def in_state(state: str, units: list[str]) -> list[str]:
    if not has_systemd():
        return []
    listing = command.run("systemctl", "list-units", "--plain", "--no-legend", "--full", f"--state={state}", *units)
    return sorted(line.split()[0] for line in listing.splitlines() if line.strip())


def disturbers() -> list[str]:
    """The units to pause. A job that a timer has already started is not one: it may be in the middle of an upgrade."""
    return in_state("active", [f"{name}.service" for name in GOVERNING + WAKING] + [f"{t}.timer" for t in PERIODIC])


def _services(units: list[str]) -> list[str]:
    return [unit for unit in units if unit.endswith(".service")]


def pause(units: list[str]) -> None:
    if not units or not has_systemd():
        return
    stopped = [unit for unit in units if unit != _FROZEN]
    if _services(stopped):
        # Otherwise D-Bus would start them again on demand.
        command.run("systemctl", "mask", "--runtime", *_services(stopped))
    if stopped:
        command.run("systemctl", "stop", *stopped)
    if _FROZEN in units:  # last, since tuned-ppd talks to it
        command.run("systemctl", "kill", "--signal=STOP", _FROZEN)


def resume(units: list[str]) -> None:
    if not units or not has_systemd():
        return
    if _FROZEN in units:  # after a reboot, it may not be running yet
        command.run("systemctl", "kill", "--signal=CONT", _FROZEN, accept=range(256))
    if _services(units):
        command.run("systemctl", "unmask", "--runtime", *_services(units))
    if command.run("systemctl", "is-system-running", accept=range(256)).strip() != "stopping":
        # Without --no-block, a unit that is being stopped could wait on a job that waits on it.
        command.run("systemctl", "start", "--no-block", *units)
