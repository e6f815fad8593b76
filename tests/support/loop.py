"""A small real ext4 file system on a loop device of our own."""

import os
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def ext4(base, size="200M"):
    if os.geteuid():
        pytest.skip("mounting a loop device needs root")
    image, directory = base / "ext4.img", base / "ext4"
    directory.mkdir()
    subprocess.run(["mkfs.ext4", "-q", "-b4096", "-m0", "-Elazy_itable_init=0", image, size], check=True)
    subprocess.run(["mount", "-o", "loop", image, directory], check=True)
    try:
        yield directory
    finally:
        if os.path.ismount(directory):
            subprocess.run(["umount", "--lazy", directory], check=True)
        image.unlink()
