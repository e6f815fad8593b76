"""Small servers on loopback that answer as the makers of meters document."""

import base64
import hashlib
import json
import math
import re
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def handle_error(self, request, client_address):
        pass  # a client that hangs up


@contextmanager
def serving(handler):
    """Gives the address."""
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class Web(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)


def _digest_fits(header, user, password, path):
    def sha(*words):
        return hashlib.sha256(":".join(words).encode()).hexdigest()

    given = dict(re.findall(r'(\w+)="?([^",]*)', header))
    wanted = (sha(user, "shellyplus", password), "77", given.get("nc", ""), given.get("cnonce", ""), "auth")
    return given.get("response") == sha(*wanted, sha("GET", path))


def web(pages, login=None, digest=False):
    """`pages` gives each path's JSON, or a function that makes it. A Shelly's /shelly needs no login."""

    class Handler(Web):
        def do_GET(self):
            given = self.headers.get("Authorization", "")
            if login and self.path != "/shelly":
                if digest and not _digest_fits(given, *login, self.path):
                    offer = 'Digest qop="auth", realm="shellyplus", nonce="77", algorithm=SHA-256'
                    return self.answer(401, WWW_Authenticate=offer)
                if not digest and given != "Basic " + base64.b64encode(":".join(login).encode()).decode():
                    return self.answer(401, WWW_Authenticate='Basic realm="device"')
            page = pages.get(self.path)
            return self.answer(404) if page is None else self.answer(200, page() if callable(page) else page)

    return serving(Handler)


def modbus(floats):
    """Input registers that hold big-endian floats, by address."""
    memory = bytearray(256)
    for address, value in floats.items():
        struct.pack_into(">f", memory, 2 * address, value)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while request := self.rfile.read(12):
                transaction, _protocol, _length, unit, function, first, count = struct.unpack(">HHHBBHH", request)
                data = memory[2 * first : 2 * (first + count)]
                reply = bytes([unit, 4, len(data)]) + data if function == 4 else bytes([unit, function | 0x80, 1])
                self.wfile.write(struct.pack(">HHH", transaction, 0, len(reply)) + reply)

    return serving(Handler)


def _scpi(respond):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            heard = []
            with suppress(ConnectionError):
                for line in self.rfile:
                    heard.append(line.decode().strip())
                    if heard[-1].endswith("?"):
                        self.wfile.write(respond(heard) + b"\n")

    return serving(Handler)


def analyser(reading):
    """A Yokogawa WT310, whose first item is volts until it is told otherwise."""
    return _scpi(lambda heard: reading.encode() if ":NUM:NORM:ITEM1 P,1" in heard else b"230.1E+00")


def oscilloscope(channels, volts_per_code=1e-4):
    """An InfiniiVision. `channels` gives each one's volts as a function of the phase."""

    def respond(heard):
        if heard[-1].endswith("PREamble?"):
            return f"+1,+0,+1000,+1,+2.0E-05,-1.0E-02,+0,{volts_per_code:E},+5.0E-01,+32768".encode()
        if heard[-1].endswith("DATA?"):
            source = next(int(line[-1]) for line in reversed(heard) if "SOURce" in line)
            volts = [channels[source](2 * math.pi * index / 1000) for index in range(1000)]
            codes = [min(max(round((value - 0.5) / volts_per_code) + 32768, 0x0100), 0xFF00) for value in volts]
            return b"#800002000" + struct.pack(">1000H", *codes)
        return b"1"

    return _scpi(respond)
