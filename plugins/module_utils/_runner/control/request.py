"""One login's business with the runner."""

from __future__ import annotations

import base64
import time

from ..._model.errors import JoulelabError
from ..._model.job import Answer, Request
from .. import reboots
from ..paths import RunnerPaths, read_if_there
from . import claim, evidence, launch


def serve(request: Request) -> Answer:
    began, paths = time.time(), RunnerPaths(request["state_dir"], request["runtime_dir"])
    if request["state"] in ("observed", "released") and not paths.memory.exists():
        return _answer(paths, request, running=bool(reboots.under_way(paths)))
    with paths.lock(wait_s=120, name="contact"):
        running = claim.running(paths)
        if running and request["state"] != "stopped":
            claim.note_contact(paths, began)
        changed = not running and request["state"] != "observed" and _recover(paths, request["state"])
        running = running or bool(reboots.under_way(paths))  # clearing up may take a reboot
        return {"changed": changed, **_act(paths, request, running)}


def _recover(paths: RunnerPaths, state: str) -> bool:
    try:
        return claim.recover(paths)
    except JoulelabError:
        if state in ("fetched", "released"):  # the data is wanted all the same, and its journal tells of the failure
            return False
        raise


def _act(paths: RunnerPaths, request: Request, running: bool) -> Answer:
    if request["state"] == "stopped":
        claim.tell_to_stop(paths, request)
    state, answer = request["state"], _answer(paths, request, running)
    if state == "claimed" and not answer["held_by"]:
        claim.take(paths, request)
    elif state == "started":
        if running or answer["held_by"]:
            raise JoulelabError("Another sweep took the node while this one was being set up. See status.yml.")
        told_to_stop = claim.was_told_to_stop(paths, request)
        claim.take(paths, request)
        launch.start(paths, base64.b64decode(request["payload"]), {**request["options"], "holder": request["holder"]})
        if told_to_stop:  # only now, so that the journal has the stop and the sweep ends like any other that is stopped
            claim.stop(paths)
        answer.update({"changed": True, "running": True, "status": read_if_there(paths.status)})
    elif state == "stopped" and running and not (request["sweep"] and answer["held_by"]):
        claim.stop(paths)
        claim.recover(paths)
        answer = {**_answer(paths, request, running=bool(reboots.under_way(paths))), "changed": True}
    elif state == "fetched":
        answer["archive"] = base64.b64encode(evidence.pack(paths, request["sweep"])).decode()
    elif state == "released":
        evidence.forget(paths, request["sweep"], request["collected"])
        if not running:
            claim.give_up(paths, request)
            evidence.tidy(paths)
    return answer


def _answer(paths: RunnerPaths, request: Request, running: bool) -> Answer:
    return {
        "running": running,
        "held_by": claim.holder(paths, request, running),
        "status": reboots.status(paths),
    }
