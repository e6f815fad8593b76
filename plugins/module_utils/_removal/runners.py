"""A host's runner and those of the shares that it keeps: what they left changed, their files and their units."""

from __future__ import annotations

from pathlib import Path

from .._model.errors import JoulelabError
from .._runner import original, reboots
from .._runner.control import claim
from .._runner.paths import RunnerPaths, of_share
from .remover import Remover

_UNITS = ("joulelab-resume.service", "joulelab-restore.service")


def remove(remover: Remover, state_dir: str, runtime_dir: str, system: bool) -> bool:
    """Restores and removes the runners. Returns whether there are runs that have not been collected."""
    # Shares that the inventory no longer lists are found too.
    shares_on_disk, shares_in_memory = (Path(of_share(each, "any")).parent for each in (state_dir, runtime_dir))
    names = {path.name for path in shares_on_disk.glob("*")}
    runners = [RunnerPaths(shares_on_disk / name, shares_in_memory / name) for name in sorted(names)]
    runners.append(RunnerPaths(state_dir, runtime_dir))
    if any(map(claim.running, runners)):
        raise JoulelabError("A sweep runs here, so nothing is removed. Wait for it, or end it with stop.yml.")
    for paths in runners:
        _restore(remover, paths)
    for unit in _UNITS if system else ():
        remover.unit(unit)
    for paths in runners:
        remover.if_empty(shares_on_disk, shares_in_memory)
        _remove_files(remover, paths)
    return any(any(sweep.parent.glob("*")) for paths in runners for sweep in paths.sweep_dirs("any"))


def _restore(remover: Remover, paths: RunnerPaths) -> None:
    if any(path.exists() for path in (paths.original, paths.job, paths.export, paths.attachment)):
        remover.changes.do(f"restore what a killed runner left, as noted in {paths.state}", claim.recover, paths)
    elif not remover.changes.dry_run:
        claim.recover(paths)  # test files whose disk or share was away
    if reboots.under_way(paths):
        raise JoulelabError("The node reboots, to drop a killed sweep's kernel parameters. Then run this again.")


def _remove_files(remover: Remover, paths: RunnerPaths) -> None:
    remover.mount_point(paths.state / "export")
    remover.mount_point(paths.mount_point)
    remover.paths(paths.job_dir, paths.bookmark, paths.pid, *paths.state.glob("mounted-*-*-*-*-*"))
    away = [] if remover.changes.dry_run else original.files_left(paths)
    for path in away:
        remover.left.append(f"any test files in {path}, whose disk or share is away. Run this again when it is back")
    if not away:  # else they are needed for that
        remover.paths(paths.scratch_list, paths.program)
    results = [sweep.parent for sweep in paths.sweep_dirs("any")]
    remover.if_empty(*results)
    for directory in results:
        if sweeps := sorted(path.name for path in directory.glob("*")):
            remover.left.append(
                f"{directory}, with runs of {', '.join(sweeps)} that have not been collected. Run collect.yml "
                "with -e bundle for each, or delete that directory, and then run this again"
            )
    remover.paths(*(path for path in sorted(paths.memory.glob("*")) if path not in results))
    remover.if_empty(paths.memory, paths.runtime, paths.state)
