"""An operator for the tests of `chaos`. The variable BUG seeds one that a plain run cannot show.

A Widget owns a Secret with a random key, a ConfigMap with its text and that key's digest, a
receipt, and a copy of the ConfigMap unless `spec.extra.single` is set.
"""

import hashlib
import os
import secrets

from operators.runtime import Controller, Kind, main, owner_reference, set_condition
from operators.runtime.client import ApiError

BUG = os.environ.get("BUG")
CONFIG_MAP, SECRET = Kind("v1", "ConfigMap"), Kind("v1", "Secret")


class Widgets(Controller):
    kind = Kind("demo.example.com/v1", "Widget")
    longest_retry = 0.2

    def itself(self, change):
        if BUG == "trusts-generation" and change.type == "MODIFIED":
            old, new = (each["metadata"]["generation"] for each in (change.old, change.obj))
            return super().itself(change) if old != new else []
        return super().itself(change)

    def reconcile(self, obj):
        name, namespace = obj["metadata"]["name"], obj["metadata"]["namespace"]
        text = obj["spec"]["text"]
        key = self.key_of(obj)
        data = {"text": text, "key": hashlib.sha256(key.encode()).hexdigest()}
        self.client.apply(owned(CONFIG_MAP, obj, name, data=data), manager="keys")
        self.write_receipt(obj)
        cached = self.cache.get(name, namespace) if BUG == "trusts-cache" else None
        copy = owned(CONFIG_MAP, obj, f"{name}-copy", data={"text": text})
        if (cached or obj)["spec"].get("extra", {}).get("single"):
            self.client.delete(copy)
        else:
            try:
                self.client.apply(copy, manager="keys")
            except ApiError:
                if BUG != "swallows-errors":
                    raise
        with self.saving_status(obj):
            obj.setdefault("status", {})["observedGeneration"] = obj["metadata"]["generation"]
            set_condition(obj, "Ready", True, "Rendered", "All is there.")

    def key_of(self, obj):
        name, namespace = obj["metadata"]["name"], obj["metadata"]["namespace"]
        secret = self.client.find(SECRET, name, namespace)
        if secret and secret["metadata"]["ownerReferences"] != [owner_reference(obj)]:
            raise ApiError(409, {"message": "an earlier Widget's key is still there"})
        # The ConfigMap is written second, so its absence does not show that there is no key.
        is_first = BUG == "regenerates-key" and not self.client.find(CONFIG_MAP, name, namespace)
        if is_first or not secret:
            wanted = owned(SECRET, obj, name, stringData={"key": secrets.token_hex(16)})
            secret = self.client.apply(wanted, manager="keys")
        return secret["data"]["key"]

    def write_receipt(self, obj):
        name, namespace, uid = (obj["metadata"][key] for key in ("name", "namespace", "uid"))
        if not self.client.list(CONFIG_MAP, namespace, selector=f"receipt-for={uid}"):
            receipt = owned(CONFIG_MAP, obj, f"{name}-receipt")
            receipt["metadata"]["labels"] = {"receipt-for": uid}
            if BUG == "resends-create":
                receipt["metadata"]["generateName"] = receipt["metadata"].pop("name")
            try:
                self.client.create(receipt)
            except OSError:
                if BUG != "resends-create":
                    raise
                self.client.create(receipt)


def owned(kind, owner, name, **fields):
    obj = kind.new(name, owner["metadata"]["namespace"], **fields)
    obj["metadata"]["ownerReferences"] = [owner_reference(owner)]
    return obj


if __name__ == "__main__":
    main("keys", [Widgets])
