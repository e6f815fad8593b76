"""Changes our part of a list of mount options, and keeps the user's part, such as nosuid."""

from __future__ import annotations

import re
from typing import Container, Iterable, TypedDict

from . import filesystems

_RESTRICTIONS = ("nosuid", "nodev", "noexec", "nosymfollow")


class Edit(TypedDict):
    """What we have done to the options of a line in fstab."""

    added: list[str]
    removed: list[str]


def split(options: str) -> list[str]:
    return re.findall(r'(?:"[^"]*"|[^,])+', options)


def _join(words: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(words)) or "defaults"


def _is_swept(word: str) -> bool:
    return any(not filesystems.unknown_mount_option(name, word) for name in filesystems.FILESYSTEMS)


def level(options: str) -> str:
    """The part that the setting mount_options stands for."""
    return _join(filter(_is_swept, split(options)))


def with_level(options: str, new_level: str) -> str:
    return _join([*split(new_level), *(word for word in split(options) if not _is_swept(word))])


def for_another(filesystem: str, options: str, also: Container[str] = ()) -> str:
    """Leave out those that this file system is not known to take, unless they are in `also`."""
    return _join(word for word in split(options) if word in also or filesystems.suits(filesystem, word))


def with_restrictions(options: str, of: str) -> str:
    """Add those of nosuid, nodev, noexec and nosymfollow that `of` has."""
    return _join([*split(options), *(word for word in _RESTRICTIONS if word in split(of))])


def noted(edit: Edit, old: str, new: str) -> Edit:
    """Add a change from `old` to `new` to the record of our earlier changes."""
    before, after = split(old), split(new)
    gone = [word for word in before if word not in (*after, *edit["added"])]
    return Edit(
        added=[word for word in after if word in edit["added"] or word not in before],
        removed=[word for word in edit["removed"] if _subject(word) not in map(_subject, gone)] + gone,
    )


def undone(options: str, edit: Edit) -> str:
    """Take back our changes. An option that the user has given another value since keeps that value."""
    kept = [word for word in split(options) if word not in edit["added"]]
    decided = set(map(_subject, kept))
    return _join([*(word for word in edit["removed"] if _subject(word) not in decided), *kept])


def _subject(word: str) -> str:
    """The same for options that contradict each other."""
    return re.sub(r"^(no|rel(?=atime)|strict(?=atime))|=.*", "", word)
