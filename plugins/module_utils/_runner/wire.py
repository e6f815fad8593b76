"""Calls between runners, as lines of JSON. A call names a step of the callee's own job, and never a command."""

from __future__ import annotations

import hmac
import json
import os
import select
import socket
import time
from contextlib import suppress
from typing import Any, NamedTuple

from .._model.errors import JoulelabError
from .._model.job import Meeting
from .._model.network import Address

CONNECT_S = 300  # for all runners to start and call each other
_ADVICE = "open that port, or set sweep_sync_address and sweep_sync_port"
_LONGEST_BYTES = 64 * 2**20  # a reply holds fio's histograms
_GREETING_S = 10
_CLOCK_READINGS = 12


class LostError(JoulelabError):
    """The other runner has died, or has been silent for too long."""


class RefusedError(JoulelabError):
    """The other runner could not do what it was asked."""

    def __init__(self, message: str, hung: bool) -> None:
        super().__init__(message)
        self.hung = hung


class Offset(NamedTuple):
    seconds: float  # the other's clock minus ours
    error_s: float  # the most that this can be off


class Peer:
    def __init__(self, name: str, link: socket.socket, patience_s: float | None) -> None:
        self.name, self.socket, self._patience_s, self._heard = name, link, patience_s, bytearray()
        self.own_address, self.address = (_plain(each[0]) for each in (link.getsockname(), link.getpeername()))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A machine that loses power closes nothing, so have the kernel notice, after two minutes.
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in ((socket.TCP_KEEPIDLE, 30), (socket.TCP_KEEPINTVL, 10), (socket.TCP_KEEPCNT, 9)):
            link.setsockopt(socket.IPPROTO_TCP, option, value)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 120_000)  # also with data under way
        link.settimeout(patience_s)

    def send(self, **message: Any) -> None:
        try:
            self.socket.sendall(json.dumps(message).encode() + b"\n")
        except OSError:
            raise LostError(f"lost contact with {self.name}") from None

    def receive(self) -> Any:
        while b"\n" not in self._heard:
            try:
                more = self.socket.recv(2**20)
            except OSError as error:
                if self._patience_s and isinstance(error, socket.timeout):
                    raise LostError(f"lost contact with {self.name}, silent for {self._patience_s:g} s") from None
                more = b""
            if not more or len(self._heard) > _LONGEST_BYTES:
                raise LostError(f"lost contact with {self.name}")
            self._heard += more
        line, _end, self._heard = self._heard.partition(b"\n")
        return json.loads(line)

    def answer(self) -> Any:
        """Waits for the result of a call. A callee that is still at work says so with empty messages."""
        while not (reply := self.receive()):
            pass
        if "error" in reply:
            raise RefusedError(f"{self.name}: {reply['error']}", reply["hung"])
        return reply["result"]

    def call(self, verb: str, **arguments: Any) -> Any:
        self.send(verb=verb, **arguments)
        return self.answer()

    def clock_offset(self) -> Offset:
        """Compares the clocks, by the quickest of some round trips."""
        readings = []
        for _each in range(_CLOCK_READINGS):
            before, theirs, after = time.time(), self.call("time"), time.time()
            readings.append(Offset(theirs - (before + after) / 2, (after - before) / 2))
        return min(readings, key=lambda reading: reading.error_s)


def _plain(address: str) -> str:
    """Removes the prefix of ::ffff:a.b.c.d, as which a dual-stack socket shows IPv4."""
    return address.rpartition(":")[2] if "." in address else address


def _proof(token: str, challenge: bytes, caller: str) -> bytes:
    return hmac.digest(token.encode(), challenge + caller.encode(), "sha256")


def dial(caller: str, name: str, address: Address, token: str, patience_s: float | None, deadline: float) -> Peer:
    while True:
        try:
            link = socket.create_connection((address["host"], address["port"]), timeout=_GREETING_S)
            link.sendall(_proof(token, link.recv(16), caller))
            if link.recv(1):
                return Peer(name, link, patience_s)
            raise ConnectionError("another sweep answers there")
        except OSError as error:
            if time.monotonic() > deadline:
                where = f"{address['host']}, port {address['port']}"
                raise LostError(f"cannot reach {name} at {where} ({error}); {_ADVICE}") from None
            time.sleep(0.2)


def listen(address: Address) -> socket.socket:
    """Listens on every address, unless the others reach us on loopback."""
    host = address["host"] if address["host"].startswith("127.") else ""
    dual = not host and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if dual else socket.AF_INET
    try:
        return socket.create_server((host, address["port"]), family=family, dualstack_ipv6=dual)
    except OSError as error:
        raise JoulelabError(f"cannot listen on port {address['port']} ({error}); set sweep_sync_port") from None


def accept(server: socket.socket, callers: list[str], token: str, patience_s: float | None) -> Peer | None:
    """Takes the next call. Returns None for a caller who does not know the job's token."""
    link, challenge = server.accept()[0], os.urandom(16)
    with suppress(OSError):
        link.settimeout(_GREETING_S)
        link.sendall(challenge)
        proof = link.recv(32)
        for caller in callers:
            if hmac.compare_digest(proof, _proof(token, challenge, caller)):
                link.sendall(b".")
                return Peer(caller, link, patience_s)
    link.close()
    return None


class Barrier:
    """Keeps nodes that share a meter or clients in step. The others call `meet` on the first, which answers last."""

    def __init__(self, node: str, meeting: Meeting | None, patience_s: float) -> None:
        """Waits that long for all to connect. A node that works alone has no meeting, and never waits."""
        self.peers: list[Peer] = []
        if not meeting:
            return
        first, *awaited = meeting["nodes"]
        address, deadline = Address(host=meeting["address"], port=meeting["port"]), time.monotonic() + patience_s
        self._is_first = node == first
        if not self._is_first:
            self.peers.append(dial(node, first, address, meeting["token"], None, deadline))
            return
        with listen(address) as server:
            while awaited:
                if not select.select([server], [], [], max(0, deadline - time.monotonic()))[0]:
                    raise LostError(f"{', '.join(awaited)} did not call on port {meeting['port']}; {_ADVICE}")
                if peer := accept(server, awaited, meeting["token"], None):
                    awaited.remove(peer.name)
                    self.peers.append(peer)

    def meet(self) -> None:
        """Returns on all nodes at once. Raises if one is gone, as the meter would not show what the plan says."""
        try:
            for peer in self.peers:
                peer.receive() if self._is_first else peer.call("meet")
            for peer in self.peers:
                if self._is_first:
                    peer.send(result=None)
        except LostError as error:
            raise LostError(f"{error}, which shares this node's meter or clients") from None
