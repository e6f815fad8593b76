"""Reads joulelab_shares: storage that we do not provision."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TypedDict

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.maps import UserMapping
from ...module_utils._model.network import PATH, Login, Share
from .. import _documents
from .._documents import Document

_SOURCES = {
    "nfs": (r"(\w[\w.-]*|\[[0-9a-fA-F:.]+\]):/[^\x00-\x1f]*", "nas.example.org:/volume1/bench"),
    "smb": (r"//\w[\w.:-]*/[^\x00-\x1f]+", "//nas.example.org/bench"),
}
# These would mount something else, as somebody else, or not at all.
_OURS_TO_SET = {"addr", "ip", "unc", "credentials", "cred", "user", "username", "pass", "password", "helper", "loop"}
_OURS_TO_SET |= {"bind", "rbind", "move", "remount", "ro", "suid", "dev"}


class Described(TypedDict):
    share: Share
    login: Login | None
    meters: list[UserMapping]


class Inventory(TypedDict):
    """What the inventory says of the network."""

    nodes: list[str]
    clients: list[str]
    shares: dict[str, Described]


def read(nodes: list[str], clients: list[str], shares: object) -> Inventory:
    document = Document(Path("joulelab_shares"), shares)
    found: dict[str, Described] = {}
    _documents.validate(document, "shares")
    for index, entry in enumerate(document.data):
        with document.at([index]):
            if entry["name"] in (*found, *nodes, *clients):
                raise JoulelabError(f"a host or another share is called {entry['name']} too. Rename it.")
            found[entry["name"]] = _described(entry, nodes)
    return Inventory(nodes=nodes, clients=clients, shares=found)


def _described(entry: UserMapping, nodes: list[str]) -> Described:
    if "path" in entry:
        via, source = PATH, entry["path"]
        if extra := entry.keys() & {"via", "source", "mount_options", "username", "password"}:
            raise JoulelabError(f"a `path` is mounted already. Remove {min(extra)}, or remove path.")
        if not source.startswith("/") or not source.isprintable():
            raise JoulelabError("give the whole path at which the clients have it mounted, like /mnt/orangefs.")
    else:
        via, source = _via_and_source(entry)
    if ("username" in entry) != ("password" in entry) or ("username" in entry and via != "smb"):
        raise JoulelabError("username and password go together, and only with `via: smb`.")
    login = Login(username=entry["username"], password=str(entry["password"])) if "username" in entry else None
    if login and not (login["username"] + login["password"]).isprintable():
        raise JoulelabError("a username or password is one line of text.")
    if not entry.keys() & {"servers", "meters"}:
        raise JoulelabError("nothing meters it. Add `meters`, or the nodes that are its `servers`.")
    for server in entry.get("servers", []):
        if server not in nodes:
            advice = _documents.likely(server, nodes) if nodes else "Add it there, or give `meters` instead."
            raise JoulelabError(f"its server {server} is not in the group nodes. {advice}")
    options = mount_options(entry.get("mount_options", ""))
    share = Share(via=via, source=source, mount_options=options, servers=entry.get("servers", []))
    return Described(share=share, login=login, meters=entry.get("meters", []))


def _via_and_source(entry: UserMapping) -> tuple[str, str]:
    if not entry.keys() >= {"via", "source"}:
        raise JoulelabError("give `via` and `source` for us to mount it, or the `path` at which it is mounted.")
    via = entry["via"].lower()
    if via == "iscsi":
        raise JoulelabError("we would have to format its LUN, which we never do. Use nfs or smb.")
    if via not in _SOURCES:
        raise JoulelabError(f"there is no via '{entry['via']}'. {_documents.likely(via, _SOURCES)}")
    source = entry["source"].replace("\\", "/") if via == "smb" else entry["source"]
    if not re.fullmatch(_SOURCES[via][0], source):
        raise JoulelabError(f"this is no source for {via}. Write it like {_SOURCES[via][1]}.")
    return via, source


def mount_options(written: object) -> str:
    words = [word.strip() for word in str(written or "").split(",") if word.strip()]
    for word in words:
        key = word.partition("=")[0].lower()
        if not re.fullmatch(r"\w[\w=.:/@+-]*", word, re.ASCII):
            raise JoulelabError(f"'{word}' is no mount option. Write them like noatime,rsize=65536.")
        if key in _OURS_TO_SET or key.startswith("x-"):
            raise JoulelabError(f"the mount option {key} would change what is mounted, or for whom. Remove it.")
    return ",".join(words)
