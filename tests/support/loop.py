"""A small real file system on a loop device of our own."""

import os
import subprocess
from contextlib import contextmanager

import pytest

# Asked to drop a file from its cache, a busy kernel may keep a few pages, which the next read then finds there.
STAYS_CACHED = 128 * 1024


@contextmanager
def mounted(base, filesystem="ext4", size="200M", options="loop", name=None):
    if os.geteuid():
        pytest.skip("mounting a loop device needs root")
    image, directory = base / f"{filesystem}.img", base / (name or filesystem)
    directory.mkdir()
    subprocess.run(["truncate", "--size", size, image], check=True)
    extra = ["-b4096", "-m0", "-Elazy_itable_init=0"] if filesystem == "ext4" else []
    subprocess.run([f"mkfs.{filesystem}", "-q", *extra, image], check=True)
    subprocess.run(["mount", "-o", options, image, directory], check=True)
    try:
        yield directory
    finally:
        if os.path.ismount(directory):
            subprocess.run(["umount", "--lazy", directory], check=True)
        image.unlink()


@contextmanager
def scrubbed(directory):
    """Reads the loop device under the directory over and over, as another program might. Yields its name."""
    device = subprocess.check_output(["findmnt", "-no", "SOURCE", directory], text=True).strip()
    assert device.startswith("/dev/loop")
    job = ["--readonly", "--name=scrub", f"--filename={device}", "--direct=1", "--bs=1m", "--rate=100m", "--thread"]
    with subprocess.Popen(["fio", *job, "--time_based", "--runtime=600"], stdout=subprocess.DEVNULL) as reader:
        try:
            yield os.path.basename(device)
        finally:
            reader.kill()


def unmount_others(own):
    """A shell command for a new mount namespace, which would else keep other tests' loop devices in use.

    `own` is the device, or the folder of the mounts, to keep.
    """
    others = f'findmnt -rno SOURCE,TARGET | grep -E "^/dev/loop[^ ]* /(tmp|mnt)/." | grep -v "{own}[ /]"'
    return f'{others} | cut -d" " -f2 | xargs -r umount --lazy --quiet --no-mtab || true'
