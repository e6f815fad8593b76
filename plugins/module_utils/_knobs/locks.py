"""Lets only one process change a node's or a disk's settings, so that none saves another's levels as the original.

The lock is on the directory in sysfs, which is the same for every user and every joulelab_runtime_dir.
"""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from .._model.errors import JoulelabError
from .._system import block, files
from .base import Site

_WAIT_S = 1  # the runner of the batch before may be just ending


class Locks(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._held: set[Path] = set()

    def holds(self, site: Site) -> bool:
        return _place(site) in self._held

    def take(self, site: Site) -> None:
        """Hold the site's lock until close(). Raises JoulelabError if another process has it."""
        place, name = _place(site), site.disk.get("kernel_name")
        if self.holds(site) or not place.is_dir():
            return
        if not self.enter_context(files.locked(place, _WAIT_S)):
            raise JoulelabError(
                f"another sweep or playbook is changing the settings of {name or 'this machine'}. Wait for it to end"
            )
        self._held.add(place)
        self.callback(self._held.remove, place)


def _place(site: Site) -> Path:
    return block.queue(str(site.disk["kernel_name"])) if site.disk else site.sysfs
