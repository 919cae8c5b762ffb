"""Plays docker, podman and kind, by the name it is called with. It records every command line."""

import hashlib
import json
import os
import shutil
import signal
import sys
from pathlib import Path

HOME = Path(os.environ["STAND_IN"])
STATE = HOME / "state.json"
NAME, ARGUMENTS = Path(sys.argv[0]).name, sys.argv[1:]
MISSING_CONTENT = "ctr: rpc error: code = NotFound desc = content digest sha256:4c6b: not found"
state = json.loads(STATE.read_text())


def save():
    partial = STATE.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps(state))
    partial.replace(STATE)


def option(name):
    return ARGUMENTS[ARGUMENTS.index(name) + 1]


def engine():
    images = state["images"]
    match ARGUMENTS:
        case ["--version"]:
            print(state.get("version", "Docker version 28.2.2"))
        case ["image", "inspect", *_, reference]:
            print(images.get(reference) or sys.exit("No such image"))
        case ["pull", reference]:
            images[reference] = "sha256:pulled"
        case ["build", *_, context]:
            code = (Path(context) / "code").read_bytes()
            images[option("--tag")] = "sha256:" + hashlib.sha256(code).hexdigest()
        case ["tag", image_id, name]:
            images[name] = image_id
        case ["save", "--output", archive, name]:
            Path(archive).write_text(json.dumps({name: images[name]}))
        case ["rmi", "--no-prune", name]:
            del images[name]
        case ["ps", *_]:
            print("\n".join(state["nodes"]))
        case ["exec", node, "ctr", _, "images", "list"]:
            for name, digest in state["nodes"][node].items():
                print(name, "type", digest)
        case ["exec", node, "ctr", _, "images", "tag", "--force", source, *names]:
            state["nodes"][node] |= dict.fromkeys(names, state["nodes"][node][source])
        case ["exec", _, "containerd", "config", "dump"]:
            print(state.get("containerd", "version = 2"))
        case ["exec", _, "uname", "-m"]:
            print("aarch64")
        case ["exec", "--interactive", node, "ctr", _, "images", "import", *options, "-"]:
            if state.get("containerd_store") and "--platform=linux/aarch64" not in options:
                sys.exit(MISSING_CONTENT)
            state["nodes"][node] |= json.load(sys.stdin)
        case ["run", *options]:
            mounts = [each.split("=")[1] for each in options if each.startswith("--volume=")]
            if not all(mount.startswith(state.get("shared", "/")) for mount in mounts):
                sys.exit("cat: No such file or directory")
        case _:
            assert ARGUMENTS == ["info"], ARGUMENTS


def kind():
    match ARGUMENTS[0]:
        case "create":
            config = json.loads(Path(option("--config")).read_text())
            state["nodes"] = {f"node-{number}": {} for number in range(len(config["nodes"]))}
            state["creator"] = os.getpid()
            save()
            print(" • Preparing nodes 📦  ...", flush=True)
            if state.get("hangs"):
                signal.pause()
            shutil.copy(state["kubeconfig"], option("--kubeconfig"))
            if state["audit_log"]:
                log = Path(config["nodes"][0]["extraMounts"][-1]["hostPath"], "audit.log")
                if not str(log).startswith(state.get("shared", "/")):
                    sys.exit("kubeadm timed out")
                log.unlink()
                log.symlink_to(state["audit_log"])
        case "load":
            if state.get("containerd_store") or "version = 4" in state.get("containerd", ""):
                sys.exit("ERROR: failed to load image")
            for node in option("--nodes").split(","):
                state["nodes"][node] |= json.loads(Path(ARGUMENTS[2]).read_text())
        case "export":
            Path(ARGUMENTS[2], "kubelet.log").write_text("the kubelet's last words")
        case "delete":
            state["nodes"] = {}


with (HOME / "calls").open("a") as calls:
    names = ("KUBECONFIG", "KIND_EXPERIMENTAL_PROVIDER")
    print(json.dumps([[NAME, *ARGUMENTS], {n: os.environ.get(n) for n in names}]), file=calls)
if fault := state["faults"].get(f"{NAME} {ARGUMENTS[0]}"):
    sys.exit(fault)
before = json.dumps(state)
kind() if NAME == "kind" else engine()
if json.dumps(state) != before:
    save()
