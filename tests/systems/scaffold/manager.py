"""Behaves as a scaffolded manager does: healthy before its webhooks are, and it keeps its Lease."""

import argparse
import base64
import json
import os
import signal
import socket
import time
import uuid
from pathlib import Path

from operators.runtime.client import Client
from operators.runtime.connection import find_connection
from operators.runtime.objects import Kind
from operators.runtime.servers import Response, serve

LEASE = Kind("coordination.k8s.io/v1", "Lease")
WEBHOOKS = Kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
SIZE_FIELD = {"example.com/v1": "size", "example.com/v2": "length"}


def validate(request):
    obj = request["object"]
    size = int((obj.get("spec") or obj["data"])["size"])
    message = f"size must be at most {options.largest}"
    return {"allowed": size <= options.largest, "status": {"message": message}}


def convert(request):
    wanted = request["desiredAPIVersion"]
    for obj in request["objects"]:
        obj["spec"] = {SIZE_FIELD[wanted]: obj["spec"][SIZE_FIELD[obj["apiVersion"]]]}
        obj["apiVersion"] = wanted
    return {"convertedObjects": request["objects"], "result": {"status": "Success"}}


def review(path, body):
    if not (answer := {"/validate": validate, "/convert": convert}.get(path)):
        return Response(404)
    sent = json.loads(body)
    request = sent.pop("request")
    sent["response"] = {"uid": request["uid"], **answer(request)}
    return Response(200, json.dumps(sent).encode(), {"Content-Type": "application/json"})


def lead():
    name, namespace = "gadgets.example.com", client.connection.namespace
    while (held := client.find(LEASE, name, namespace)) and held["spec"].get("holderIdentity"):
        time.sleep(0.1)
    spec = {
        "holderIdentity": f"{socket.gethostname()}_{uuid.uuid4()}",
        "leaseDurationSeconds": 3600,
    }
    client.apply(LEASE.new(name, namespace, spec=spec), manager="manager")


def inject_ca():
    configuration = client.get(WEBHOOKS, options.inject_ca_into)
    bundle = base64.b64encode((options.webhook_cert_path / "ca.crt").read_bytes()).decode()
    path = "/webhooks/0/clientConfig/caBundle"
    client.patch(configuration, [{"op": "add", "path": path, "value": bundle}])


signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
flags = argparse.ArgumentParser()
flags.add_argument("--leader-elect", action="store_true")
flags.add_argument("--health-probe-bind-address")
flags.add_argument("--metrics-bind-address")
flags.add_argument("--webhook-cert-path", type=Path)
flags.add_argument("--largest", type=int, default=5)
flags.add_argument("--inject-ca-into")
options = flags.parse_args()
client = Client(find_connection(), "manager")
if options.inject_ca_into:
    inject_ca()
    raise SystemExit

print("edition", os.environ["EDITION"])
for address in (options.health_probe_bind_address, options.metrics_bind_address):
    serve(int(address.removeprefix(":")), lambda *_: Response(200, b"manager_up 1"))
if options.leader_elect:
    lead()
print("Starting workers")
time.sleep(1)  # long enough for a harness that trusts the rollout to be caught
serve(int(os.getenv("PORT", "9443")), review, certificates=options.webhook_cert_path)
signal.pause()
