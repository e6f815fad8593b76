"""What only a server can do for a run: empty its caches, and show by its own counters what reached its disks."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, TypedDict

from ..._bundle import journal
from ..._model.errors import JoulelabError
from ..._model.network import Address, Link, Wiring
from ..._model.window import JournalRecord, Window
from ..._system import command
from ..._system.disk_counters import DiskCounters
from ..._system.drives import Drives
from ..._system.links import Interface
from ..._targets.local_disk import drop_all_caches
from ..observation import Observation
from . import wire


class Seen(TypedDict):
    window: JournalRecord
    links: list[Link]


class Witness:
    def __init__(self, sysfs: Path, clients: list[str]) -> None:
        """`clients` are addresses."""
        self._sysfs = sysfs
        found = filter(None, (Interface.towards(address, sysfs) for address in clients))
        self._interfaces = list({interface.name: interface for interface in found}.values())

    def empty_caches(self, directory: Path | None = None, keep: bool = False) -> None:
        """What is still to be written goes out too, or it would be counted for the next run."""
        command.run("sync", *(["--file-system", directory] if directory else []))
        if keep:
            return
        for path in (path for path in directory.rglob("*") if path.is_file()) if directory else ():
            with path.open("rb") as stream:
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        with suppress(OSError):  # without root, the counters show what came from memory
            drop_all_caches(self._sysfs)

    def open(self, drives: Drives) -> None:
        self._observation = Observation(self._sysfs, drives)
        for interface in self._interfaces:
            interface.mark()

    def close(self) -> Seen:
        window = Window("run", 0, "")
        self._observation.close(window)
        return Seen(window=journal.record_of(window), links=[each.since_mark() for each in self._interfaces])


class ShareServer:
    """A node that is one of a share's servers answers the share's runner, while it waits for its own turn."""

    def __init__(
        self, node: str, address: Address, wiring: Wiring, sysfs: Path, note: Callable[[JournalRecord], None]
    ) -> None:
        self._node, self._wiring, self._sysfs, self._note = node, wiring, sysfs, note
        self.check: Callable[[], None] = lambda: None  # raises unless the step's setting holds
        self._server = wire.listen(address)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        wiring = self._wiring
        while True:
            if line := wire.accept(self._server, wiring["callers"], wiring["token"], wiring["patience_s"]):
                line.socket.settimeout(None)
                threading.Thread(target=self._answer, args=(line,), daemon=True).start()

    def _answer(self, line: wire.Line) -> None:
        witness, began = Witness(self._sysfs, []), 0.0
        drives = Drives(self._sysfs, {}, DiskCounters.of_all_disks(self._sysfs))
        with suppress(wire.LostError):
            while (request := line.receive())["verb"] != "bye":
                result = None
                try:
                    if request["verb"] == "prepare":
                        witness = Witness(self._sysfs, request["clients"])
                        witness.empty_caches(keep=request["warm"])
                    elif request["verb"] == "open":
                        began = time.time()
                        witness.open(drives)
                    else:
                        result = witness.close()
                        self._note(JournalRecord(type="served", node=self._node, start=began, end=time.time()))
                        self.check()
                    line.send(result=result)
                except (JoulelabError, OSError) as error:
                    line.send(error=str(error), hung=False)
