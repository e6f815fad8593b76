"""Running the system's own tools."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from typing import Container

from .._errors import JoulelabError


def find(name: str) -> str | None:
    """An ordinary user's PATH often lacks the sbin directories."""
    return shutil.which(name, path=os.environ.get("PATH", os.defpath) + ":/usr/local/sbin:/usr/sbin:/sbin")


def run(*argv: object, accept: Container[int] = (0,)) -> str:
    """Returns standard output. Any exit status outside `accept` is an error."""
    name, *arguments = map(str, argv)
    program = find(name)
    if program is None:
        raise JoulelabError(f"The program {name} is missing. Install it, or run provision.yml.")
    done = subprocess.run(
        [program, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, "LC_ALL": "C"},
        check=False,
    )
    if done.returncode not in accept:
        said = " ".join((done.stderr or done.stdout).split())
        raise JoulelabError(f"`{shlex.join([name, *arguments])}` failed with status {done.returncode}: {said}")
    return done.stdout
