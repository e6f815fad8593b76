"""How Ansible logs in to the nodes that a benchmark makes."""

from __future__ import annotations

import subprocess
from pathlib import Path


def login(folder: Path, user: str) -> dict[str, str]:
    """Makes folder/key, and gives the inventory's variables for it."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
    options = ["UserKnownHostsFile=/dev/null", "StrictHostKeyChecking=no", "IdentitiesOnly=yes", "LogLevel=ERROR"]
    return {
        "ansible_user": user,
        "ansible_ssh_private_key_file": str(folder / "key"),
        "ansible_ssh_common_args": " ".join(f"-o {option}" for option in options),
        "ansible_control_path_dir": str(folder),
    }
