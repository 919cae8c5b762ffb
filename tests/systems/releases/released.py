"""The demo operator, with a Secret and a Deployment for each Widget. RELEASE names its version."""

import os
import secrets

from widgets import CONFIG_MAP, Widgets

from operators.runtime import Kind, labels, main, owner_reference

RELEASE = os.environ["RELEASE"]
SECRET, DEPLOYMENT = Kind("v1", "Secret"), Kind("apps/v1", "Deployment")


class Released(Widgets):
    def setup(self):
        super().setup()
        self.log.info("this is release %s", RELEASE)
        self.seen = set()
        marker = CONFIG_MAP.new(f"started-{RELEASE}", "demo-system")
        marker["data"] = {"by": RELEASE}
        self.client.apply(marker, manager="widgets")

    def reconcile(self, obj):
        if RELEASE == "idle":
            return
        name, namespace = obj["metadata"]["name"], obj["metadata"]["namespace"]
        is_first = obj["metadata"]["uid"] not in self.seen
        self.seen.add(obj["metadata"]["uid"])
        if not self.client.find(SECRET, name, namespace) or (RELEASE == "regenerates" and is_first):
            self.own(obj, SECRET, stringData={"key": secrets.token_hex(8)})
        if RELEASE == "wipes" and (present := self.client.find(CONFIG_MAP, name, namespace)):
            self.client.patch(present, {"metadata": {"labels": dict.fromkeys(labels(present))}})
        pod = {"containers": [{"name": "main", "image": "example.com/simulated"}]}
        stamp = {"release": RELEASE} if RELEASE == "rolls" else {}
        template = {"metadata": {"labels": {"app": name}, "annotations": stamp}, "spec": pod}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        self.own(obj, DEPLOYMENT, spec=spec)
        super().reconcile(obj)

    def own(self, obj, kind, **fields):
        wanted = kind.new(obj["metadata"]["name"], obj["metadata"]["namespace"], **fields)
        wanted["metadata"]["ownerReferences"] = [owner_reference(obj)]
        self.client.apply(wanted, manager="widgets")


main("widgets", [Released])
