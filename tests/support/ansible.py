"""Runs ansible-playbook as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


def environment(**extra):
    return {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections"),
        "ANSIBLE_NOCOLOR": "1",
        **extra,
    }


def command(name, *arguments, **variables):
    """`name` is one of our playbooks, without .yml, or the path of any other."""
    path = name if isinstance(name, Path) else ROOT / "playbooks" / f"{name}.yml"
    return [str(BIN / "ansible-playbook"), str(path), "-e", json.dumps(variables, default=str), *map(str, arguments)]


def run(argv, *, cwd=None, env=None, succeeds=True):
    """Returns all that was printed, with Ansible's line wrapping undone. `succeeds=None` accepts either outcome."""
    done = subprocess.run(
        argv,
        cwd=cwd,
        env=env or environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert succeeds in (None, done.returncode == 0), done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    assert "[DEPRECATION WARNING]" not in done.stdout, done.stdout
    return " ".join(done.stdout.split())


def playbook(name, *arguments, cwd=None, env=None, succeeds=True, **variables):
    return run(command(name, *arguments, **variables), cwd=cwd, env=env, succeeds=succeeds)
