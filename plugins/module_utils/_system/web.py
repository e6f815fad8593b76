"""Plain HTTP connections. They ignore proxy settings, which are meant for the internet and not for a lab."""

from __future__ import annotations

import base64
import http.client
import re
import ssl
from urllib.parse import urlsplit

FAILURES = (OSError, http.client.HTTPException)
_REST = r"""\S*?(?=[\]"':,.)]*(?:\s|$))"""  # of an address, up to the punctuation that follows it
_ADDRESS = re.compile(r"(://)(?:[^\s/?#]*@)?((?:\[[^\]\s]*\])?[\w.%-]*(?::\d+)?)" + _REST)
_REDIRECT = re.compile(r'((?:Get|Post) "/)' + _REST)


def without_keys(text: str, url: str = "") -> str:
    """Cuts each address in a message down to its scheme, host and port, since any other part may hold a key.

    The path of `url` is also removed where it stands alone, as in a server's reply.
    """
    text = _REDIRECT.sub(r"\1", _ADDRESS.sub(r"\1\2", text))
    return re.sub("(?<!/)" + re.escape(urlsplit(url).path.rstrip("/")), "", text)


def connect(url: str, timeout_s: float, ca: str | None = None, verify: bool = True) -> http.client.HTTPConnection:
    """`ca` is the PEM text of the certificates to trust in place of the system's."""
    parts = urlsplit(url)
    if parts.scheme != "https":
        return http.client.HTTPConnection(parts.netloc, timeout=timeout_s)
    context = ssl.create_default_context(cadata=ca or None)
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return http.client.HTTPSConnection(parts.netloc, timeout=timeout_s, context=context)


def basic(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()
