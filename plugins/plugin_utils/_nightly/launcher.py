"""The script that the timer starts, which brings back the surroundings of nightly.yml, and the script `accept`."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import shlex
import sys
from pathlib import Path

from .settings import Settings

_PACKAGE = "ansible_collections.joulelab.storage.plugins.plugin_utils._nightly"
_CARRIED = ("ANSIBLE_", "XDG_CACHE_HOME", "PATH", "PYTHONPATH", "LANG", "SSL_CERT_")
_SECRET = re.compile(r".*_(PASS|PASSWD|PASSWORD|PASSPHRASE|TOKEN|SECRET|KEY)")


def _collections() -> str:
    # Not resolved: in a checkout, only the link is inside an ansible_collections folder.
    return str(next(parent.parent for parent in Path(__file__).parents if parent.name == "ansible_collections"))


def accept_script(settings: Settings) -> bytes:
    command = [sys.executable, "-m", f"{_PACKAGE}.accepting", str(settings.home / "settings.json")]
    lines = [
        "#!/bin/sh -e",
        "# Makes the figures that are raised the new normal. Words after it choose some of them.",
        f'export PYTHONPATH={shlex.quote(_collections())}"${{PYTHONPATH:+:$PYTHONPATH}}"',
        f'exec {shlex.join(command)} "$@"',
    ]
    return os.fsencode("\n".join(lines) + "\n")


def contents(settings: Settings, config_file: str | None) -> dict[str, bytes]:
    carried = (name for name in os.environ if name.startswith(_CARRIED) and name.isidentifier())
    environment = {name: os.environ[name] for name in carried if not _SECRET.fullmatch(name)}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [_collections(), environment.get("PYTHONPATH")]))
    environment |= {"ANSIBLE_NOCOLOR": "1", "ANSIBLE_FORCE_COLOR": "0"}
    if config_file:
        environment["ANSIBLE_CONFIG"] = config_file
    lines = [
        "#!/bin/sh -e",
        "# Written by nightly.yml. Run it by hand to have a night now.",
        shlex.join(["cd", os.getcwd()]),
        *(shlex.join(["export", f"{name}={value}"]) for name, value in sorted(environment.items())),
        shlex.join(["exec", sys.executable, "-m", f"{_PACKAGE}.night", str(settings.home / "settings.json")]),
    ]
    return {
        "run": os.fsencode("\n".join(lines) + "\n"),
        "settings.json": json.dumps(dataclasses.asdict(settings), indent=1).encode(),
    }
