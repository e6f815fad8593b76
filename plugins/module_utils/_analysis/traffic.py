"""What a run over the network says of its links and clients."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from .._model.network import Traffic
from .._model.window import Window


class Use(NamedTuple):
    """One direction of one link."""

    where: str
    mbit_per_s: float
    fraction: float


def busiest(traffic: Traffic, seconds: float) -> Use | None:
    """None if no interface states its speed."""
    links = {
        **traffic["links"],
        **{f"{c['name']} {link['interface']}": link for c in traffic["clients"] if (link := c["link"])},
    }
    uses = [
        Use(where, speed, 8 * count / 1e6 / seconds / speed)
        for where, link in links.items()
        for speed, count in (
            (link["sends_mbit_per_s"], link["sent_bytes"]),
            (link["mbit_per_s"], link["received_bytes"]),
        )
        if speed
    ]
    return max(uses, key=lambda use: use.fraction, default=None)


def figures(window: Window) -> dict[str, object]:
    """The columns of a run that columns.NETWORK names."""
    traffic = window.traffic
    if not traffic or not window.seconds:
        return {}
    clients, use = traffic["clients"], busiest(traffic, window.seconds)
    links = [*traffic["links"].values(), *filter(None, (client["link"] for client in clients))]
    return {
        "link_mbit_per_s": use and use.mbit_per_s,
        "link_percent": 100 * use.fraction if use and traffic["links"] else None,  # the server's may be the full one
        "mtu": min(filter(None, (link["mtu"] for link in links)), default=None),
        "client_cpu_percent": max(client["cpu_percent"] or 0.0 for client in clients),
        "client_skew_seconds": max(client["late_s"] for client in clients),
        "observed_protocol_version": _joined(client["version"] for client in clients),
        "observed_client_mount_options": clients[0]["mount_options"],
    }


def _joined(words: Iterable[str | None]) -> str | None:
    return "+".join(dict.fromkeys(filter(None, words))) or None
