"""The runner's places on a node, and the lock that says that it is at work."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ContextManager

from .._bundle.bundle import file_name
from .._system import files

_SHARES = "joulelab-shares"


def of_share(directory: str, share: str) -> str:
    """The directory of a share's own runner, under that directory of one client."""
    return f"{directory}/{_SHARES}/{file_name(share)}"


class RunnerPaths:
    def __init__(self, state_dir: str | Path, runtime_dir: str | Path) -> None:
        self.state = Path(state_dir)  # on disk: survives a reboot
        self.runtime = Path(runtime_dir)  # in memory: may be written at any time
        self.memory = self.runtime / "runner"
        self.program = self.state / "runner.pyz"
        self.job_dir = self.state / "job"
        # The runner renames it under the lock, so that a late clearing-up after the last job cannot take it for that.
        self.new_job = self.job_dir / "new.json"
        self.job = self.job_dir / "job.json"  # there for as long as the job is unfinished
        self.original = self.state / "original.json"
        self.bookmark = self.state / "bookmark.json"  # there from a job's first reboot to its end
        self.scratch_list = self.state / "scratch.json"
        self.claim = self.memory / "claim.json"
        self.status = self.memory / "status.json"
        self.contacts = self.memory / "contacts.jsonl"
        self.pid = self.runtime / "runner.pid"  # embedded services stay while this process lives
        self.work = self.memory / "work"
        self.export, self.attachment = self.memory / "export.json", self.memory / "attachment.json"
        self.visited = self.state / "visited.json"
        # Outside all that we ever remove whole, since a share holds the user's own files.
        self.mount_point = self.runtime.with_name(f"{self.runtime.name}-mount")
        self.share = self.runtime.name if self.runtime.parent.name == _SHARES else None
        self.telegraf = self.runtime.parents[1] if self.share else self.runtime

    def sweep_dirs(self, sweep: str) -> tuple[Path, Path]:
        """Where a sweep's attempts are kept, in memory and on disk."""
        return self.memory / "sweeps" / file_name(sweep), self.state / "sweeps" / file_name(sweep)

    def lock(self, wait_s: float = 0, name: str = "lock") -> ContextManager[bool]:
        self.memory.mkdir(parents=True, exist_ok=True)
        (self.memory / name).touch(0o600)
        return files.locked(self.memory / name, wait_s)


def read_if_there(path: Path) -> Any:
    try:
        return files.read_json(path)
    except (FileNotFoundError, ValueError):
        return None
