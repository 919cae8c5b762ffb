"""Stands in for an operator. What it runs depends on how it was started."""

import http.server
import os


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


server = http.server.HTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8080"))), Handler)
if os.environ.get("SECOND"):
    print("started again")
else:
    print("started at first")
server.serve_forever()
