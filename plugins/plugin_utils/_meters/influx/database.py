"""The lab's InfluxDB, as the controller's actions see it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypedDict

from ....module_utils._influx.client import Client, DatabaseError, RejectedPointsError, identifier, quote
from ....module_utils._model.maps import Columns

__all__ = ["Connection", "Database", "DatabaseError", "RejectedPointsError", "identifier", "quote"]


class Login(TypedDict, total=False):
    username: str
    password: str
    token: str


class Connection(Login, total=False):
    """The arguments of a Database."""

    url: str
    name: str
    ca: str | None
    node_url: str
    node_login: Login
    on_collector: bool
    problem: str


@dataclass
class Database(Client):
    node_url: str = ""  # as the nodes reach it
    node_login: Login = field(default_factory=Login, repr=False)  # may only write
    on_collector: bool = False  # it then has the clock that stamps the network meters' samples
    problem: str | None = None  # why it cannot be used; raised late, since collecting can do without it

    def for_nodes(self) -> Client:
        """Returns the client that Telegraf uses. It never has the controller's login, unless that was asked for."""
        self._require()
        client = Client(self.node_url, self.name, ca=self.ca, **self.node_login)
        if self.authorization and not client.authorization:
            raise DatabaseError(
                "The nodes need a login of their own for your InfluxDB, since each of them stores it. Make one that "
                "may only write, and set influxdb_node_username and influxdb_node_password, or influxdb_node_token."
            )
        return client

    def query(self, influxql: str) -> Iterator[Columns]:
        self._require()
        return super().query(influxql)

    def write(self, lines: Iterable[str]) -> None:
        self._require()
        super().write(lines)

    def _require(self) -> None:
        if self.problem:
            raise DatabaseError(self.problem)
