"""What one run of a playbook has found out so far, kept for its later tasks.

Ansible runs every task in a new process, and its variables would expose secrets and be slow for a large plan.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..module_utils._bundle.bundle import file_name
from ..module_utils._model.errors import JoulelabError

PRIVATE = "private"  # the folder for records that hold a login
_REMOVER = """import select, shutil, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
select.select([0], [], [])
for path in sys.argv[1:]:
    shutil.rmtree(path, ignore_errors=True)
"""


@dataclass(frozen=True)
class Workspace:
    directory: Path

    def tie_to(self, pid: int) -> None:
        """Keeps PRIVATE in memory, and has the workspace removed when that process ends, even by a kill. Linux only."""
        link = self.directory / PRIVATE
        if link.is_symlink() and not link.exists():
            raise JoulelabError(
                f"{link.readlink()} was deleted meanwhile, as systemd does after your last logout. "
                "Run `loginctl enable-linger` once, and try again."
            )
        if link.exists() or not hasattr(os, "pidfd_open"):
            return
        self.directory.mkdir(0o700, exist_ok=True)
        with suppress(OSError), open(os.pidfd_open(pid), "rb") as ended:
            memory = tempfile.mkdtemp(prefix="joulelab-private-", dir="/dev/shm")
            argv = [sys.executable, "-IS", "-c", _REMOVER, memory, str(self.directory)]
            quiet = subprocess.DEVNULL
            subprocess.Popen(argv, stdin=ended, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
            link.symlink_to(memory)  # another task may have been first

    def path(self, name: str, host: str = "") -> Path:
        return self.directory / name / f"of-{file_name(host)}"
