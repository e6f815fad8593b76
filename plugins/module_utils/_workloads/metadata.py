"""Creates, stats or deletes many small files. Its work is operations: it reports no bytes."""

from __future__ import annotations

import inspect
import sys
from functools import partial

from .._model import units
from .._model.errors import JoulelabError
from .._model.experiment import Details, Factors
from . import command, small_files
from .base import DISK_LINK, FRESH, Demand, Exit, Launch, Place, RunFigures, WorkloadError

DEFAULTS: Factors = {"filesize": "4k"}
_PROGRAM = "small-files.py"
_BLOCK_BYTES = 4096
_INODE_BYTES = 512  # with its directory entry; a guess for the plan
_REWRITTEN_BYTES = 3 * _INODE_BYTES  # in the journal, and both again when the file is removed


def check(factors: Factors, _details: Details) -> None:
    if "nrfiles" not in factors:
        raise WorkloadError("metadata", "the number of files is missing. Add it, for example 'nrfiles: 20000'.")
    if "-" in factors["filesize"]:
        raise WorkloadError("filesize", "the files all have one size here. Give one, or a list to sweep.")


def demand(factors: Factors, _details: Details) -> Demand:
    count, operation = factors["nrfiles"] * factors.get("numjobs", 1), factors["metadata"]
    space = count * (-(-units.size(factors["filesize"]) // _BLOCK_BYTES) * _BLOCK_BYTES + _INODE_BYTES)
    return Demand(
        operations=count,
        folder=FRESH,
        new_bytes=space,
        set_up=partial(_argv, "prepare", factors),
        set_up_bytes=0 if operation == "create" else space,
        written_bytes=count * _REWRITTEN_BYTES + (space if operation == "create" else 0),
    )


def launch(factors: Factors, _details: Details, place: Place) -> Launch:
    return Launch(_argv("run", factors, place), gated_processes=1)


def _argv(stage: str, factors: Factors, place: Place) -> list[str]:
    (place.work / _PROGRAM).write_text(inspect.getsource(small_files))
    amounts = factors.get("numjobs", 1), factors["nrfiles"], units.size(factors["filesize"])
    return [sys.executable, "-I", _PROGRAM, stage, factors["metadata"], DISK_LINK, *map(str, amounts)]


def read(factors: Factors, details: Details, outcome: Exit) -> RunFigures:
    if outcome.exit_status:
        raise JoulelabError(outcome.output.strip().rpartition("\n")[2][:300] or f"exit status {outcome.exit_status}")
    return command.read(factors, details, outcome)
