"""The file systems that we make, and the options that a sweep may give them.

Options are allowed by name, since mkfs and mount run as root and both have options that write to another device.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from .._model.errors import JoulelabError
from .._system import command, sysfs

LABEL = "joulelab"
_NUMBER, _FEATURES = r"[0-9]+[kKmMgG]?", r"(?!.*journal_dev)\^?[a-z0-9_-]+(,\^?[a-z0-9_-]+)*"
_FOR_ALL = "defaults relatime noatime strictatime nodiratime lazytime nolazytime sync async dirsync discard nodiscard"
# Beside those, the options of an fstab line that do not depend on the file system.
_GENERAL = r"ro|rw|(no)?(suid|dev|exec|auto|user|symfollow)|users|owner|group|nofail|_netdev|[xX]-.*|\w*context=.*"
# These are never the default, so the kernel lists them whenever they are in effect.
_ALWAYS_LISTED = r"noatime|nodiratime|lazytime|sync|dirsync|data=\w+|nodatacow|autodefrag|compress(-force)?(=[zl]\w+)?"


def _pairs(names: str) -> str:
    pair = f"({names.replace(' ', '|')})={_NUMBER}"
    return f"{pair}(,{pair})*"


class Filesystem(NamedTuple):
    package: str
    least_mib: int
    mkfs: str  # its fixed options, with a place for the UUID
    no_discard: str
    mkfs_options: dict[str, str]  # by flag, a pattern for its value
    mount_options: str  # names; one that ends in = takes a value


FILESYSTEMS = {
    "ext4": Filesystem(
        "e2fsprogs",
        16,
        # Lazy initialisation would write in the background during the first measurements.
        f"-q -m 0 -L {LABEL} -U {{}} -E lazy_itable_init=0,lazy_journal_init=0",
        "-E nodiscard",
        {
            **dict.fromkeys(("-b", "-C", "-G", "-i", "-I", "-m", "-N"), _NUMBER),
            "-T": "[a-z0-9]+",
            "-O": _FEATURES,
            "-J": _pairs("size"),
            "-E": _pairs("stride stripe_width"),
        },
        "data= commit= barrier barrier= nobarrier delalloc nodelalloc dioread_lock dioread_nolock journal_async_commit "
        "journal_checksum nojournal_checksum auto_da_alloc noauto_da_alloc stripe= max_batch_time= min_batch_time= "
        "journal_ioprio= inode_readahead_blks=",
    ),
    "xfs": Filesystem(
        "xfsprogs",
        300,
        f"-q -L {LABEL} -m uuid={{}}",
        "-K",
        {
            **dict.fromkeys(("-b", "-n", "-s"), _pairs("size")),
            "-d": _pairs("agcount agsize su sw sunit swidth"),
            "-i": _pairs("size maxpct sparse align"),
            "-l": _pairs("size su sunit lazy-count"),
            "-m": _pairs("crc finobt reflink rmapbt bigtime inobtcount"),
        },
        "logbufs= logbsize= allocsize= largeio nolargeio inode32 inode64 swalloc wsync filestreams noalign",
    ),
    "btrfs": Filesystem(
        "btrfs-progs",
        128,
        f"-q -L {LABEL} -U {{}}",
        "-K",
        {"-n": _NUMBER, "-s": _NUMBER, "-m": "single|dup", "-d": "single|dup", "-O": _FEATURES, "--csum": "[a-z0-9]+"},
        "compress compress= compress-force compress-force= datacow nodatacow datasum nodatasum autodefrag noautodefrag "
        "commit= barrier nobarrier ssd nossd ssd_spread discard= flushoncommit noflushoncommit max_inline= "
        "thread_pool= notreelog",
    ),
    "f2fs": Filesystem(
        "f2fs-tools",
        64,
        f"-q -l {LABEL} -U {{}}",
        "-t 0",
        {**dict.fromkeys(("-a", "-o", "-s", "-z"), "[0-9]+"), "-O": _FEATURES},
        "background_gc= gc_merge mode= fsync_mode= barrier nobarrier atgc checkpoint_merge flush_merge active_logs= "
        "inline_data noinline_data extent_cache noextent_cache compress_algorithm=",
    ),
}


def mount_option_names(name: str) -> list[str]:
    return f"{_FOR_ALL} {FILESYSTEMS[name].mount_options}".split()


def unknown_mount_option(name: str, options: str) -> str | None:
    """The first that this file system does not take."""
    known = mount_option_names(name)
    return next(
        (word for word in options.split(",") if re.sub(r"=[\w:]+\Z", "=", word) not in known or word.endswith("=")),
        None,
    )


def suits(name: str, option: str) -> bool:
    """Whether this file system is known to mount with that option."""
    return bool(re.fullmatch(_GENERAL, option)) or not unknown_mount_option(name, option)


def option_not_in_effect(options: str, listed: list[str]) -> str | None:
    """The first option that the kernel's list contradicts. That list leaves out defaults, and has its own units."""
    numbers = dict(word.split("=") for word in listed if re.fullmatch(r"\w+=\d+", word))
    for word in options.split(","):
        key, _equals, value = word.partition("=")
        opposite = word[2:] if word.startswith("no") else f"no{word}"
        other_number = re.fullmatch(r"[1-9]\d*", value) and numbers.get(key, value) != value
        level_aside = word.partition(":")[0]
        missing = re.fullmatch(_ALWAYS_LISTED, level_aside) and not any(each.startswith(level_aside) for each in listed)
        if opposite in listed or other_number or missing:
            return word
    return None


def takes_mkfs_options(name: str, options: str) -> bool:
    words, patterns = options.split(), FILESYSTEMS[name].mkfs_options
    pairs = zip(words[::2], words[1::2])
    return not len(words) % 2 and all(flag in patterns and re.fullmatch(patterns[flag], value) for flag, value in pairs)


def why_unusable(name: str, size_bytes: int) -> str | None:
    if size_bytes < FILESYSTEMS[name].least_mib * 2**20:
        return f"{name} needs {FILESYSTEMS[name].least_mib} MiB or more"
    is_module = Path("/lib/modules", os.uname().release, "kernel/fs", name).is_dir()
    return None if is_module or name in sysfs.words(Path("/proc/filesystems")) else f"the kernel has no {name}"


def make(device: str, name: str, uuid: str, options: str = "", discard: bool = True) -> None:
    """Destroys what the device holds. A discard would undo an SSD's preconditioning."""
    filesystem = FILESYSTEMS[name]
    if not command.find(f"mkfs.{name}"):
        raise JoulelabError(f"mkfs.{name} is missing, so nothing was formatted. Install {filesystem.package}.")
    if not takes_mkfs_options(name, options):
        raise JoulelabError(f"mkfs.{name} is not given {options!r}, so nothing was formatted.")
    words = f"{filesystem.mkfs.format(uuid)} {'' if discard else filesystem.no_discard} {options}".split()
    if name == "ext4":  # of several -E, mke2fs may heed only the last
        extended = [words[index + 1] for index, word in enumerate(words) if word == "-E"]
        words += ["-E", ",".join(extended)]
    # Neither is forced, so each makes its own check that the device is not in use.
    command.run("wipefs", "--all", device)
    command.run(f"mkfs.{name}", *words, device)
