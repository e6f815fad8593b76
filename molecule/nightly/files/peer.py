"""A meter that shows about the watts in the file `watts`, and a webhook that writes what it gets to `hooks`."""

import json
import random
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply({"watts": float(Path("watts").read_text()) * random.gauss(1, 0.005)})

    def do_POST(self):
        with Path("hooks").open("ab") as stream:
            stream.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\n")
        self.reply({})

    def reply(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
