"""Reads and writes objects behind gherkube's back, as an operator does."""

import base64
import json
import ssl
import time

import urllib3
import yaml
from kinds import API_VERSIONS


class StandIn:
    def __init__(self, kubeconfig):
        config = yaml.safe_load(kubeconfig)
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self._pool = urllib3.connection_from_url(
            cluster["server"], ssl_context=ssl.create_default_context(cadata=authority), maxsize=2
        )
        self._login = {"Authorization": f"Bearer {user['token']}", "User-Agent": "stand-in"}
        self.namespace = None

    def get(self, kind, name):
        return self._send("GET", self._path(kind, name), tolerate=404)

    def create(self, obj):
        return self._send("POST", self._path(obj["kind"]), obj, tolerate=409)

    def delete(self, kind, name):
        self._send("DELETE", self._path(kind, name))

    def update(self, kind, name, change, subresource=""):
        """Let `change` edit the object in place, and return it as stored."""
        while True:
            change(obj := self.get(kind, name))
            if stored := self._send("PUT", self._path(kind, name) + subresource, obj, tolerate=409):
                return stored

    def wait(self, kind, name, holds):
        deadline = time.monotonic() + 60
        while not holds(obj := self.get(kind, name)):
            assert time.monotonic() < deadline, obj
            time.sleep(0.02)
        return obj

    def _path(self, kind, name=""):
        version = API_VERSIONS[kind]
        scope = "" if kind == "CustomResourceDefinition" else f"/namespaces/{self.namespace}"
        root = "/apis" if "/" in version else "/api"
        return f"{root}/{version}{scope}/{kind.lower()}s/{name}".rstrip("/")

    def _send(self, method, path, body=None, tolerate=None):
        headers = self._login | {"Content-Type": "application/json"}
        reply = self._pool.request(method, path, body=body and json.dumps(body), headers=headers)
        if reply.status == tolerate:
            return None
        assert reply.status < 300, reply.data
        return reply.json()
