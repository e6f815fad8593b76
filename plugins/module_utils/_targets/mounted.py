"""A server's disk or a share, as a client has it mounted. Its files are laid out as on a local disk."""

from __future__ import annotations

import dataclasses
from pathlib import Path

from .._model.experiment import Workload
from .._model.job import Job
from .._system import mounts
from .base import DiskError
from .local_disk import LocalDisk, files_needed, new_bytes


def space_needed(workloads: list[Workload]) -> int:
    """By one client."""
    return sum(size for size, _piece in files_needed(workloads).values()) + new_bytes(workloads)


class Mounted(LocalDisk):
    def __init__(self, job: Job, name: str, directory: str) -> None:
        self.mount: mounts.Mount | None = None  # it is mounted anew for each run
        super().__init__(dataclasses.replace(job, disks={name: {"directory": directory, "uuid": None}}), name)

    def check_present(self) -> None:
        """Without its mount, the files would go to the client's own disk."""
        if self.mount not in mounts.current():
            raise DiskError(f"nothing is mounted at {self.path.parent} any more")

    def _write(self, names: list[str], size: int, work: Path) -> None:
        self.check_present()  # a mount that hung may have been cut loose since the lay-out began
        super()._write(names, size, work)
