"""The demo operator, with a webhook, a finalizer, and more ways to go wrong."""

import os
import time
from pathlib import Path

from widgets import Widgets

from operators.runtime import Denied, is_terminating, main, serve_webhooks

MODE = os.environ.get("MISBEHAVE")


def validate(request):
    if request["object"]["spec"].get("text") == "rude":
        raise Denied("mind your words")


class Guarded(Widgets):
    def setup(self):
        port, certificates = int(os.getenv("PORT", "9443")), Path(os.getenv("TLS", "/tls"))
        serve_webhooks(port, certificates, {"/validate": validate})
        super().setup()
        self.has_stalled = False
        self.works_from = time.monotonic() + float(os.environ.get("WARM_UP", 0))

    def reconcile(self, obj):
        time.sleep(max(0, self.works_from - time.monotonic()))
        if is_terminating(obj):
            if MODE != "keep-finalizer":
                self.client.patch(obj, {"metadata": {"finalizers": None}})
            return None
        if MODE == "stall-once" and not self.has_stalled:
            self.has_stalled = True
            while self.client.find(
                self.kind, obj["metadata"]["name"], obj["metadata"]["namespace"]
            ):
                time.sleep(0.05)
            return None
        return super().reconcile(obj)


main("widgets", [Guarded])
