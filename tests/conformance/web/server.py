"""Answers every GET with its pod's name."""

import http.server
import os
import signal
import sys


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"this is {os.environ['HOSTNAME']}\n".encode())


signal.signal(signal.SIGTERM, lambda *_: sys.exit())
address = os.getenv("BIND_ADDRESS", ""), int(os.getenv("PORT", "8080"))
server = http.server.ThreadingHTTPServer(address, Handler)
print("first line\nlistening", flush=True)
server.serve_forever()
