"""A scenario beside many Secrets and namespaces of others, against one on an empty cluster."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from statistics import median

from benchmarks.baselines import Bare
from benchmarks.rows import Row
from benchmarks.settings import Settings
from benchmarks.workspace import Workspace

_NAMESPACES, _SECRETS_IN_EACH = 500, 10


def crowded(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    sides = [Workspace(workspace.directory / name) for name in ("full", "empty")]
    with sides[0].kept(), sides[1].kept():
        api = Bare(sides[0].kubeconfig)
        for _ in range(_NAMESPACES):
            path = f"/api/v1/namespaces/{api.new_namespace()}/secrets"
            for number in range(_SECRETS_IN_EACH):
                values = {"password": secrets.token_urlsafe(24), "token": secrets.token_hex(256)}
                api.send("POST", path, {"metadata": {"name": f"s{number}"}, "stringData": values})
        for side in sides:
            side.command("run", side.changes(1))  # installs the operator
        for provider in ("existing", "local"):
            for outcome in ("passing", "failing"):
                runs = [
                    _run(side, provider, outcome)
                    for _ in range(settings.repeats(5))
                    for side in sides
                ]
                for index, (what, unit) in enumerate([("time", "s"), ("memory", "MB")]):
                    ours, empty = (median(run[index] for run in runs[n::2]) for n in (0, 1))
                    title = f"Crowded / empty, {provider}, {outcome}: {what}"
                    yield Row(title, ours, empty, unit, "times", 1.2)


def _run(side: Workspace, provider: str, outcome: str) -> tuple[float, float]:
    text, flags = (side.directory / side.changes(1)).read_text(), ["--report=report"]
    if provider == "existing":  # where the operator is running already
        text = text.replace('Given system "demo" is installed', "")
        flags += ["--cluster=existing", f"--kubeconfig={side.kubeconfig}"]
    if outcome == "failing":
        text += '    And within 0.1 seconds, ConfigMap "w" key "text" is "three"\n'
    (side.directory / "it.feature").write_text(text)
    ran = side.command("run", "it.feature", *flags, status=int(outcome == "failing"))
    return ran.seconds, ran.peak_megabytes
