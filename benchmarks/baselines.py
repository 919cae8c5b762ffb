"""The change-and-check scenario without gherkube: as fast as it can be done."""

from __future__ import annotations

import http.client
import json
import queue
import secrets
import socket
import ssl
import threading
import time
from base64 import b64decode
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]
Holds = Callable[[Object], bool]

WIDGETS = "/apis/demo.example.com/v1{}/widgets"
CONFIG_MAPS = "/api/v1{}/configmaps"
MERGE = "application/merge-patch+json"
_WIDGET = {"apiVersion": "demo.example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}


class Bare:
    """One kept-alive connection from the standard library."""

    def __init__(self, kubeconfig: Path) -> None:
        config = yaml.safe_load(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        trust = ssl.create_default_context(
            cadata=b64decode(cluster["certificate-authority-data"]).decode()
        )
        self._connection = http.client.HTTPSConnection(
            cluster["server"].removeprefix("https://"), context=trust
        )
        self._connection.connect()
        self._connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._token = config["users"][0]["user"]["token"]

    def open(
        self, method: str, path: str, body: object = None, type_: str = "application/json"
    ) -> http.client.HTTPResponse:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": type_}
        self._connection.request(method, path, json.dumps(body) if body else None, headers)
        return self._connection.getresponse()

    def send(
        self, method: str, path: str, body: object = None, type_: str = "application/json"
    ) -> Object | None:
        response = self.open(method, path, body, type_)
        answer: Object = json.loads(response.read())
        if response.status >= 400 and (method, response.status) != ("GET", 404):
            raise RuntimeError(answer)
        return None if response.status == 404 else answer

    def cut_off(self) -> None:
        socket.socket.shutdown(self._connection.sock, socket.SHUT_RDWR)

    def new_namespace(self) -> str:
        name = f"bare-{secrets.token_hex(4)}"
        self.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        return name


class BareWatch:
    def __init__(self, kubeconfig: Path, collection: str) -> None:
        self._arrived: queue.SimpleQueue[Object] = queue.SimpleQueue()
        self._api = Bare(kubeconfig)
        response = self._api.open("GET", collection.format("") + "?watch=true")
        threading.Thread(target=self._read, args=(response,), daemon=True).start()

    def _read(self, response: http.client.HTTPResponse) -> None:
        try:
            for line in response:
                self._arrived.put(json.loads(line)["object"])
        except (OSError, http.client.HTTPException):
            return  # it was closed, or the cluster has gone

    def close(self) -> None:
        self._api.cut_off()

    def wait(self, namespace: str, holds: Holds) -> None:
        while True:
            obj = self._arrived.get(timeout=30)
            if obj["metadata"]["namespace"] == namespace and holds(obj):
                return


def _is_ready(widget: Object) -> bool:
    return any(c["status"] == "True" for c in widget.get("status", {}).get("conditions", []))


def floor_step_seconds(kubeconfig: Path, scenarios: int) -> list[float]:
    """Returns the time of each scenario's four steps."""
    api = Bare(kubeconfig)
    watches = {kind: BareWatch(kubeconfig, kind) for kind in (WIDGETS, CONFIG_MAPS)}
    seconds = [_step_seconds(api, watches) for _ in range(scenarios)]
    for watch in watches.values():
        watch.close()
    return seconds


def _step_seconds(api: Bare, watches: dict[str, BareWatch]) -> float:
    namespace = api.new_namespace()
    widget = WIDGETS.format(f"/namespaces/{namespace}") + "/w"
    began = time.perf_counter()
    manifest = _WIDGET | {"spec": {"text": "one"}}
    api.send("PATCH", f"{widget}?fieldManager=bare", manifest, "application/apply-patch+yaml")
    watches[WIDGETS].wait(namespace, _is_ready)
    api.send("PATCH", widget, {"spec": {"text": "two"}}, MERGE)
    watches[CONFIG_MAPS].wait(namespace, lambda obj: obj.get("data") == {"text": "two"})
    seconds = time.perf_counter() - began
    api.send("DELETE", widget)
    api.send("DELETE", f"/api/v1/namespaces/{namespace}")
    return seconds
