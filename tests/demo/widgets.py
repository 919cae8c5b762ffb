"""A small operator for the harness's tests: a Widget owns a ConfigMap of the same name.

`spec.misbehave` makes it go wrong for one Widget, and the variable MISBEHAVE for all.
"""

import os
import signal
import time

from operators.runtime import (
    Controller,
    Kind,
    annotations,
    main,
    owner_reference,
    set_condition,
)

CONFIG_MAP = Kind("v1", "ConfigMap")
REVERTS_LATE = ("announce-revert", "observe-first-revert")
DELAYED = (*REVERTS_LATE, "announce-degraded", "late-crash", "phase", "slow")


def leave(*_):
    os.write(2, b"Stopping workers\n")  # logging is not safe in a signal handler
    os._exit(0)


class Widgets(Controller):
    kind = Kind("demo.example.com/v1", "Widget")
    longest_retry = 0.2

    def setup(self):
        super().setup()
        if os.environ.get("MISBEHAVE") == "never-start":
            raise SystemExit("refusing to start")
        self.watch(CONFIG_MAP, self.owners)
        signal.signal(signal.SIGTERM, leave)

    def reconcile(self, obj):
        name, namespace = obj["metadata"]["name"], obj["metadata"]["namespace"]
        mode = obj["spec"].get("misbehave") or os.environ.get("MISBEHAVE")
        self.log.info("reconciling %s/%s%s", namespace, name, os.environ.get("GREETING", ""))
        if mode == "ignore":
            return
        if mode == "crash":
            self.log.error("cannot go on with %s", name)
            self.client.patch(obj, {"spec": {"misbehave": "ignore"}})
            os._exit(3)
        if self.is_done_after_a_delay(obj, mode):
            return
        if mode == "read-secrets":
            self.client.list(Kind("v1", "Secret"), namespace)
        text = "wrong" if mode == "wrong-text" else obj["spec"].get("text", "")
        wanted = CONFIG_MAP.new(name, namespace, data={"text": text})
        wanted["metadata"]["ownerReferences"] = [owner_reference(obj)]
        if present := self.client.find(CONFIG_MAP, name, namespace):
            self.disturb(present, mode)
        elif mode == "slow-repair":
            time.sleep(0.2)
        self.client.apply(wanted, manager="widgets")
        with self.saving_status(obj):
            if obj.get("status", {}).get("observedGeneration") != obj["metadata"]["generation"]:
                self.manager.event(obj, "Rendered", f"rendered {text}")
            obj.setdefault("status", {})["observedGeneration"] = obj["metadata"]["generation"]
            set_condition(obj, "Ready", True, "Rendered", "The ConfigMap   is up to date.")
        return

    def is_done_after_a_delay(self, obj, mode):
        """The modes that take their time over a new generation, as real operators do."""
        generation, status = obj["metadata"]["generation"], obj.setdefault("status", {})
        is_new = status.get("observedGeneration") != generation
        if mode == "spec-only-revert" and not is_new:  # as with a GenerationChangedPredicate
            return True
        if mode in ("announce-revert", "announce-degraded") and is_new:  # as Flux does
            set_condition(obj, "Reconciling", True, "Progressing", "working")
            self.save_status(obj)
        if mode == "observe-first-revert" and is_new:
            status["observedGeneration"] = generation
            self.save_status(obj)
        if mode in DELAYED and is_new:
            time.sleep(0.2)
            status["conditions"] = [c for c in status.get("conditions", []) if c["type"] == "Ready"]
        if mode == "late-crash" and is_new and generation > 1:
            self.client.patch(obj, {"spec": {"misbehave": "ignore"}})
            os._exit(3)
        if mode == "announce-degraded" and is_new:
            set_condition(obj, "Degraded", True, "Broken", "it broke")
        if mode == "phase":
            status["phase"] = "Failed" if obj["spec"]["text"] == "two" else "Ready"
        if mode in ("announce-degraded", "phase") and is_new:
            status["observedGeneration"] = generation
            self.save_status(obj)
        return mode in ("announce-degraded", "phase") or (mode in REVERTS_LATE and not is_new)

    def disturb(self, config_map, mode):
        def annotate(values):
            self.client.patch(config_map, {"metadata": {"annotations": values}}, manager="widgets")

        foreign = annotations(config_map)
        if mode == "hot-loop":
            time.sleep(0.02)
            annotate({"tick": str(time.time())})
        elif mode in ("revert", "spec-only-revert", *REVERTS_LATE) and foreign:
            annotate(dict.fromkeys(foreign))
        elif mode == "flicker" and foreign and "flickered" not in foreign:
            annotate(dict.fromkeys(foreign))
            annotate(foreign | {"flickered": "yes"})
        elif mode == "recreate" and foreign:
            self.client.delete(config_map)


if __name__ == "__main__":
    main("widgets", [Widgets])
