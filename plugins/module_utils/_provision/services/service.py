"""Describes Telegraf or InfluxDB as a service, for systemd or as a background process."""

from __future__ import annotations

import grp
import os
import pwd
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..._model.errors import JoulelabError
from ..._system import files


def live_pid(pid_file: Path, marker: str = "") -> int | None:
    """The process in the file, if it runs and has `marker` in its command line: ids are reused, and zombies linger."""
    try:
        pid = int(pid_file.read_text())
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
    except (OSError, ValueError):
        return None
    return pid if command and os.fsencode(marker) in command else None


@dataclass
class Service:
    name: str  # of the program
    unit: str
    runtime_dir: Path
    user: str | None  # None: whoever runs the module
    check_mode: bool = False
    argv: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    capabilities: list[str] = field(default_factory=list)  # lower case, without "cap_"
    groups: list[str] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)  # opened to the service's group
    links: dict[str, str] = field(default_factory=dict)  # further names in runtime_dir, and where they lead
    files: dict[Path, bytes] = field(default_factory=dict)  # only the service may read them

    def __post_init__(self) -> None:
        self.directory = self.runtime_dir / self.name
        self.directories = [self.directory]  # all that it may write in
        self.pid_file = self.directory / "pid"
        self.log = self.directory / "log"
        self.leftovers = [self.log]  # of an earlier process, removed at each start
        self.links = {f"{self.name}.pid": f"{self.name}/pid", **self.links}
        if os.geteuid() != 0 or not self.user:
            self.user = None

    def pid(self) -> int | None:
        return live_pid(self.pid_file, str(self.pid_file))

    def log_tail(self) -> list[str]:
        try:
            return self.log.read_text(errors="replace").splitlines()[-2000:]
        except OSError:
            return []

    def started_at(self) -> float | None:
        return self.pid_file.stat().st_mtime if self.pid() else None

    def lacks_account(self) -> bool:
        with suppress(KeyError):
            return not pwd.getpwnam(self.user or "root")
        return True

    def existing_groups(self) -> list[str]:
        return sorted({group.gr_name for group in grp.getgrall()} & set(self.groups)) if self.groups else []

    def make_directory(self, path: Path) -> None:
        """One that the service may write in. Its parent stays ours, so the service cannot swap it for a link."""
        make_parent(path.parent)
        path.mkdir(mode=0o750, exist_ok=True)
        if self.user:
            account = pwd.getpwnam(self.user)
            for each in (path, *path.glob("points*.lp")):  # remove.yml gives a spool that it keeps to root
                os.chown(each, account.pw_uid, account.pw_gid, follow_symlinks=False)

    def has_files(self) -> bool:
        return all(path.is_file() and path.read_bytes() == content for path, content in self.files.items())

    def write_files(self) -> None:
        for path, content in self.files.items():
            make_parent(path.parent)
            files.write_bytes(path, content, 0o600)
            if self.user:
                os.chown(path, 0, pwd.getpwnam(self.user).pw_gid)
                path.chmod(0o640)


def make_parent(path: Path) -> None:
    """A directory that all may enter, whatever the umask. In /dev/shm, somebody else could have made it first."""
    if not path.parent.exists():
        make_parent(path.parent)
    with suppress(FileExistsError):
        path.mkdir()
        path.chmod(0o755)
    # Under sudo, the user who started us may have made it.
    if path.lstat().st_uid not in (0, os.geteuid(), int(os.environ.get("SUDO_UID", 0))):
        raise JoulelabError(f"{path} belongs to another user. Remove it, or set joulelab_runtime_dir to another place.")
