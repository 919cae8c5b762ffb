"""A hub operator for the harness's tests: a Parcel on the hub becomes a ConfigMap on a spoke.

It finds the spoke's kubeconfig in the Secret "edge" beside the Parcel, or else in $SPOKE.
"""

import base64
import os
import tempfile
import time
from pathlib import Path

from operators.runtime import Client, Controller, Kind, is_terminating, main, set_condition
from operators.runtime.connection import from_kubeconfig

CONFIG_MAP, SECRET = Kind("v1", "ConfigMap"), Kind("v1", "Secret")
WIDGET = Kind("demo.example.com/v1", "Widget")
FINALIZER = "hub.example.com/recall"


class Parcels(Controller):
    kind = Kind("hub.example.com/v1", "Parcel")
    longest_retry = 0.2

    def reconcile(self, obj):
        name, namespace = obj["metadata"]["name"], obj["metadata"]["namespace"]
        mode, text = obj["spec"].get("mode"), obj["spec"]["text"]
        spoke = self.spoke(namespace, mode)
        if mode == "widget":  # for the spoke's own operator to render
            wanted = WIDGET.new(name, namespace, spec={"text": text})
        else:
            wanted = CONFIG_MAP.new(name, namespace, data={"text": text})
        present = spoke.find(Kind.of(wanted), name, namespace)
        if is_terminating(obj):
            if present:
                spoke.delete(present)
            self.remove_finalizer(obj, FINALIZER)
            return
        self.add_finalizer(obj, FINALIZER)
        if mode == "report-first":
            self.report(obj)
            time.sleep(0.2)
        if mode == "revert" and present and (notes := present["metadata"].get("annotations")):
            spoke.patch(present, {"metadata": {"annotations": dict.fromkeys(notes)}})
        spoke.apply(wanted, manager="hub")
        self.report(obj)

    def report(self, obj):
        with self.saving_status(obj):
            obj.setdefault("status", {})["observedGeneration"] = obj["metadata"]["generation"]
            set_condition(obj, "Ready", True, "Delivered", "It is on the spoke.")

    def spoke(self, namespace, mode):
        if "SPOKE" in os.environ:
            text = Path(os.environ["SPOKE"]).read_text()
        else:
            secret = self.client.find(SECRET, "edge", namespace)
            text = base64.b64decode(secret["data"]["kubeconfig"]).decode()
        with tempfile.NamedTemporaryFile("w") as file:
            Path(file.name).write_text(text)
            connection = from_kubeconfig(Path(file.name))
        if mode == "leak":
            self.log.error("the kubeconfig is %s, its token %s", text, connection.token())
        return Client(connection, "hub")


if __name__ == "__main__":
    main("hub", [Parcels])
