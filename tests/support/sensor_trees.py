"""Invented sysfs trees of power sensors, laid out as the kernel documents them."""

import os
import threading
from contextlib import contextmanager, suppress

from support.fake_cpufreq import write_tree


def write(root, folder, **files):
    (root / folder).mkdir(parents=True, exist_ok=True)
    write_tree(root / folder, files)
    return root / folder


def rapl(root, zone, name, range_uj=262143328850):
    """Returns the counter's path."""
    return write(root, f"class/powercap/{zone}", name=name, energy_uj=1, max_energy_range_uj=range_uj) / "energy_uj"


def hwmon(root, number, device, **files):
    chip = write(root, f"class/hwmon/hwmon{number}", **files)
    (chip / "device").symlink_to(write(root, f"devices/{device}"))


@contextmanager
def live(path, value):
    """Make the file give value() at the moment that it is read, as sysfs does."""
    done = threading.Event()

    def renew():
        os.mkfifo(path.with_suffix(".next"))
        os.replace(path.with_suffix(".next"), path)

    def serve():
        while not done.is_set():
            with suppress(BrokenPipeError), path.open("w") as pipe:
                renew()
                pipe.write(f"{value()}\n")

    renew()
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        while thread.is_alive():
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            thread.join(0.05)
        path.unlink()
