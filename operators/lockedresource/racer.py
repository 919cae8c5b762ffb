"""A test fixture: a webhook that makes a release of ownership race another write, every time.

While it reviews an update that changes only a ConfigMap's managedFields, it sets the key `raced`.
"""

import argparse
from pathlib import Path

from operators.runtime import Component, Object, main, serve_webhooks


class Racer(Component):
    """Serves the webhook that makes the competing write."""

    def setup(self) -> None:
        serve_webhooks(self.options.port, self.options.certificates, {"/race": self._race})

    def _race(self, request: Object) -> None:
        old, new = request["oldObject"], request["object"]
        data = old.get("data", {})
        is_release = old["metadata"].get("managedFields") != new["metadata"].get("managedFields")
        if is_release and new.get("data") == data and "raced" not in data and not request["dryRun"]:
            self.client.patch(old, {"data": {"raced": "yes"}}, manager="racer")


if __name__ == "__main__":
    flags = argparse.ArgumentParser(prog="racer")
    flags.add_argument("--port", type=int, required=True)
    flags.add_argument("--certificates", type=Path, required=True, help="has tls.crt and tls.key")
    main("racer", [Racer], flags)
