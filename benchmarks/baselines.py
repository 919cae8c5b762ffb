"""The change-and-check scenario without gherkube: as peers wait, and as fast as it can be done."""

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

    def new_namespace(self) -> str:
        name = f"bare-{secrets.token_hex(4)}"
        self.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        return name


class BareWatch:
    def __init__(self, kubeconfig: Path, collection: str) -> None:
        self._arrived: queue.SimpleQueue[Object] = queue.SimpleQueue()
        response = Bare(kubeconfig).open("GET", collection.format("") + "?watch=true")
        threading.Thread(target=self._read, args=(response,), daemon=True).start()

    def _read(self, response: http.client.HTTPResponse) -> None:
        try:
            for line in response:
                self._arrived.put(json.loads(line)["object"])
        except (OSError, http.client.HTTPException):
            return  # the cluster has gone

    def wait(self, namespace: str, holds: Holds) -> None:
        while True:
            obj = self._arrived.get(timeout=30)
            if obj["metadata"]["namespace"] == namespace and holds(obj):
                return


def _is_ready(widget: Object) -> bool:
    return any(c["status"] == "True" for c in widget.get("status", {}).get("conditions", []))


def _scenario(
    api: Bare, wait: Callable[[str, str, Holds], None], before_write: float = 0
) -> tuple[str, float]:
    """Returns its namespace, and the time that its four steps took."""
    namespace = api.new_namespace()
    widget = WIDGETS.format(f"/namespaces/{namespace}") + "/w"
    began = time.perf_counter()
    time.sleep(before_write)
    manifest = _WIDGET | {"spec": {"text": "one"}}
    api.send("PATCH", f"{widget}?fieldManager=bare", manifest, "application/apply-patch+yaml")
    wait(WIDGETS, namespace, _is_ready)
    time.sleep(before_write)
    api.send("PATCH", widget, {"spec": {"text": "two"}}, MERGE)
    wait(CONFIG_MAPS, namespace, lambda obj: obj.get("data") == {"text": "two"})
    return namespace, time.perf_counter() - began


def _delete(api: Bare, namespace: str) -> None:
    api.send("DELETE", WIDGETS.format(f"/namespaces/{namespace}") + "/w")


def _poller(api: Bare, interval: float, *, sleeps_first: bool) -> Callable[[str, str, Holds], None]:
    def wait(collection: str, namespace: str, holds: Holds) -> None:
        time.sleep(interval if sleeps_first else 0)
        path = collection.format(f"/namespaces/{namespace}") + "/w"
        while not ((obj := api.send("GET", path)) and holds(obj)):
            time.sleep(interval)

    return wait


def floor_step_seconds(api: Bare, watches: dict[str, BareWatch]) -> float:
    namespace, seconds = _scenario(api, lambda kind, ns, holds: watches[kind].wait(ns, holds))
    _delete(api, namespace)
    return seconds


def chainsaw_step_seconds(api: Bare) -> float:
    """Chainsaw polls every 50 ms, and sleeps once before each first try, a write's too."""
    namespace, seconds = _scenario(api, _poller(api, 0.05, sleeps_first=True), before_write=0.05)
    _delete(api, namespace)
    return seconds


def kuttl_scenario_seconds(api: Bare) -> float:
    """KUTTL and OLM's godog suite poll each second, and wait for the namespace to go."""
    began = time.perf_counter()
    namespace, _ = _scenario(api, _poller(api, 1, sleeps_first=False))
    _delete(api, namespace)
    api.send("DELETE", f"/api/v1/namespaces/{namespace}")
    while api.send("GET", f"/api/v1/namespaces/{namespace}"):
        time.sleep(0.1)
    return time.perf_counter() - began
