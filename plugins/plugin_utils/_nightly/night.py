"""One night, as the timer runs it: sweep, judge, record, tell, prune."""

from __future__ import annotations

import datetime
import fcntl
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...module_utils._bundle.bundle import Bundle
from ...module_utils._model.errors import JoulelabError
from ...module_utils._system import files
from . import history, judging, launcher, notify, record, sweeping
from .record import Night
from .settings import Settings

QUIET, ALARM, UNDELIVERED, BUSY = 0, 1, 2, 3


def main(path: Path) -> int:
    settings = Settings(**files.read_json(path))
    with path.with_name("lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.stderr.write(f"Another night of {settings.name} is still running. Wait for it to end.\n")
            return BUSY
        now = datetime.datetime.now(datetime.UTC)
        night = Night(f"{settings.name}-{now:%Y%m%dT%H%M%SZ}", now.isoformat(timespec="seconds"))
        with _alarming(night, "run the sweep"):
            (settings.home / "logs").mkdir(exist_ok=True)
            sweeping.sweep(night, settings, settings.home / "logs" / f"{night.id}.log")
        return conclude(night, settings)


def conclude(night: Night, settings: Settings) -> int:
    bundle, earlier = Path(settings.results_dir) / night.id, []
    with _alarming(night, "judge the night"):
        earlier = record.load_all(settings.home)
        if (bundle / "manifest.json").exists() or not night.alarms:
            judging.judge(night, Bundle.open(bundle), earlier, settings)
        judging.check_pause(night, earlier)
    with _alarming(night, "prune"):
        _prune([*earlier, night], settings)
    with _alarming(night, "write the history page"):
        files.write_bytes(settings.home / "history.html", history.page([*earlier, night], settings).encode())
    with _alarming(night, "record the night"):
        night.save(settings.home)
        files.write_bytes(settings.home / "junit.xml", notify.junit(night))
        # Written here, so that a timer that an earlier release installed has it too.
        files.write_bytes(settings.home / "accept", launcher.accept_script(settings), 0o700)
    sys.stdout.write(notify.text(night, settings))
    failures = notify.send(night, settings)
    sys.stderr.writelines(f"{failure}\n" for failure in failures)
    return UNDELIVERED if failures else ALARM if night.alarms else QUIET


def _prune(nights: list[Night], settings: Settings) -> None:
    """Removes the old bundles that this timer made. Those of failed nights are counted on their own."""
    pinned = {Path(path).resolve() for path in settings.baseline}
    for group in ([night for night in nights if night.series], [night for night in nights if not night.series]):
        for night in group[: -settings.keep]:
            path = Path(settings.results_dir) / night.id
            ours = path.name == night.id and night.id.startswith(f"{settings.name}-")
            if ours and path.is_dir() and not path.is_symlink() and path.resolve() not in pinned:
                shutil.rmtree(path)
            for suffix in ("log", "failures") if ours else ():
                (settings.home / "logs" / f"{night.id}.{suffix}").unlink(missing_ok=True)


@contextmanager
def _alarming(night: Night, step: str) -> Iterator[None]:
    """Nobody watches at night, so whatever goes wrong must still reach the user."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, JoulelabError | OSError) else repr(error)
        night.alarm("failure", f"Could not {step}: {cause}")


if __name__ == "__main__":
    raise SystemExit(main(Path(sys.argv[1])))
