"""Starting and ending a service in whichever way its host allows."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Callable, TypedDict

from ..._model.errors import JoulelabError
from ..._system import web
from ..._system.daemons import has_systemd
from . import detached, unit
from .lease import Lease
from .service import Service

_START_S = 120  # an emulated or busy machine needs it; a service that dies is noticed at once


class Outcome(TypedDict, total=False):
    changed: bool
    unit: unit.Unit


def _by_systemd(lease: Lease | None) -> bool:
    return lease is None and os.geteuid() == 0 and has_systemd()


def ensure(service: Service, lease: Lease | None, ready: Callable[[], bool], verify: bool = False) -> Outcome:
    """Start a background process, or return the unit or account that the controller is to make.

    With `verify`, the controller has done that, and the unit is awaited.
    """
    if _by_systemd(lease):
        if not verify:
            return {"changed": False, "unit": unit.describe(service)}
        _await_start(service, unit, ready)
        return {"changed": False}
    if service.lacks_account():
        return {"changed": False, "unit": {"name": service.unit, "new_account": str(service.user)}}
    changed = not (service.pid() and service.has_files() and detached.is_current(service))
    if changed and not service.check_mode:
        detached.restart(service)
        if lease:
            lease.watch(service)
        _await_start(service, detached, ready)
    return {"changed": changed}


def _await_start(service: Service, how: ModuleType, ready: Callable[[], bool]) -> None:
    detached.wait_for(lambda: ready() or not how.is_alive(service), _START_S)
    if not (ready() and how.is_alive(service)):
        errors = [line for line in service.log_tail()[-20:] if " E! " in line][-2:]
        words = web.without_keys(" ".join(errors or how.last_words(service)))
        how.stop(service)
        raise JoulelabError(f"{service.name} did not start: {words or 'it gave no reason'}")


def end(service: Service, lease: Lease | None) -> Outcome:
    if _by_systemd(lease):
        return {"changed": False, "unit": {"name": service.unit, "installed": unit.installed(service.unit)}}
    return {"changed": lease.release(service) if lease else detached.remove(service)}
