"""A client for InfluxDB 1.x, 2.x and 3.x, through the two endpoints that all of them serve."""

from __future__ import annotations

import json
import re
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPResponse
from itertools import islice
from typing import Any, Iterable, Iterator
from urllib.parse import urlencode, urlsplit

from .._model.errors import JoulelabError
from .._model.maps import Columns
from .._system import web

_BATCH_LINES = 5000  # far below the 10 MB that 3.x takes in one request
_TIMEOUT_S = 60


class DatabaseError(JoulelabError):
    """InfluxDB cannot be reached, or refused."""


class RejectedPointsError(DatabaseError):
    """InfluxDB works, but would not take some of the points."""


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n") + mark


def quote(text: str) -> str:
    """An InfluxQL string, with its quotation marks."""
    return _quoted(text, "'")


def identifier(text: str) -> str:
    """An InfluxQL name, with its quotation marks."""
    return _quoted(text, '"')


def lacks_database(reason: str) -> bool:
    """Most versions say "database not found: NAME"; recent ones of 3.x say "Database NAME not found"."""
    return bool(re.search(r"[Dd]atabase not found|Database .+ not found", reason))


def _reason(body: bytes) -> str:
    try:
        document = json.loads(body)
        return str(document.get("error") or document["message"])[:300]
    except (ValueError, KeyError, AttributeError):
        return " ".join(body.decode(errors="replace").split())[:300]


def _documents(response: HTTPResponse) -> Iterator[dict[str, Any]]:
    """A chunked reply is several JSON documents in a row, which need not have a line each.

    From 3.7 on, a query that has no rows is answered with no document at all.
    """
    decoder, pending = json.JSONDecoder(), ""
    for line in response:
        pending = (pending + line.decode()).lstrip()
        while pending:
            try:
                document, end = decoder.raw_decode(pending)
            except ValueError:
                break
            pending = pending[end:].lstrip()
            if not isinstance(document, dict):
                raise ValueError("it is not a query's result")
            yield document
    if pending:
        raise ValueError("it is not complete JSON")


@dataclass
class Client:
    url: str
    name: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    ca: str | None = field(default=None, repr=False)
    verify: bool = True

    @property
    def authorization(self) -> str | None:
        if self.token:
            return f"Token {self.token}"
        return web.basic(self.username, self.password or "") if self.username else None

    @property
    def _address(self) -> str:
        return web.without_keys(self.url)

    @contextmanager
    def _post(self, path: str, body: str, content_type: str) -> Iterator[HTTPResponse]:
        headers = {"Content-Type": content_type, "Accept": "application/json"}
        if self.authorization:
            headers["Authorization"] = self.authorization
        try:
            with closing(web.connect(self.url, 5, self.ca, self.verify)) as connection:
                connection.connect()
                connection.sock.settimeout(_TIMEOUT_S)
                connection.request("POST", urlsplit(self.url).path.rstrip("/") + path, body.encode(), headers)
                yield connection.getresponse()
        except web.FAILURES as error:
            raise DatabaseError(
                f"Cannot reach InfluxDB at {self._address}: {web.without_keys(str(error), self.url)}. "
                "Check that it runs and that no firewall is in the way."
            ) from None

    def _refusal(self, response: HTTPResponse) -> str:
        advice = {401: " Check the credentials.", 403: " Check the credentials and what they may do."}
        reason = web.without_keys(_reason(response.read()), self.url).rstrip(".")
        fix = advice.get(response.status) or self._if_missing(reason)
        return f"InfluxDB at {self._address} answered {response.status}: {reason}.{fix}"

    def _if_missing(self, reason: str) -> str:
        advice = f" Create the database {self.name!r} (on 2.x, a bucket mapped for InfluxQL), or correct its name."
        return advice if lacks_database(reason) else ""

    def query(self, influxql: str) -> Iterator[Columns]:
        """Rows of tags, fields and `time` in nanoseconds. A reply that is cut short raises; it never just ends."""
        # The statement travels in the body, which no server logs.
        path = "/query?" + urlencode({"db": self.name, "epoch": "ns", "chunked": "true"})
        with self._post(path, urlencode({"q": influxql}), "application/x-www-form-urlencoded") as response:
            if response.status != 200:
                raise DatabaseError(self._refusal(response))
            unfinished = False
            try:
                for document in _documents(response):
                    for result in document.get("results") or [document]:
                        if "error" in result:
                            reason = str(result["error"])
                            raise DatabaseError(
                                f"InfluxDB at {self._address} refused a query: {reason}.{self._if_missing(reason)}"
                            )
                        unfinished = bool(result.get("partial"))
                        for series in result.get("series") or []:
                            unfinished = bool(result.get("partial") or series.get("partial"))
                            for values in series.get("values") or []:
                                yield {**(series.get("tags") or {}), **dict(zip(series["columns"], values))}
            except ValueError as error:
                raise DatabaseError(f"Cannot read the reply of InfluxDB at {self._address}: {error}.") from None
            if unfinished:
                raise DatabaseError(f"InfluxDB at {self._address} cut its reply short. Set its max-row-limit to 0.")

    def execute(self, influxql: str) -> list[Columns]:
        return list(self.query(influxql))

    def write(self, lines: Iterable[str]) -> None:
        """Store every line that the server will take, then raise RejectedPointsError if there were others."""
        remaining, refusals = iter(lines), []
        while batch := list(islice(remaining, _BATCH_LINES)):
            refusals += self._write(batch)
        if refusals:
            raise RejectedPointsError(refusals[0])

    def _write(self, batch: list[str]) -> list[str]:
        with self._post("/write?" + urlencode({"db": self.name}), "\n".join(batch), "text/plain") as response:
            if response.status in (200, 204):
                return []
            status, refusal = response.status, self._refusal(response)
        if status not in (400, 413, 422):
            raise DatabaseError(refusal)
        # 1.x and 2.x have kept the good lines, and say so in these words. 3.x keeps none, so halves are tried.
        if len(batch) == 1 or "partial write:" in refusal:
            return [refusal]
        return self._write(batch[: len(batch) // 2]) + self._write(batch[len(batch) // 2 :])
