"""Prints how long the three programs of the control plane take to start, with nothing around."""

import importlib
import tempfile
import time
from pathlib import Path

from gherkube.clusters.programs import CONTROL_PLANE, program
from gherkube.config.model import ClusterSettings
from gherkube.providers.local.control_plane.plane import ControlPlane
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.children import Children


def main() -> None:
    for module in ("gherkube.kube.client", "tenacity", "urllib3"):  # before the clock starts
        importlib.import_module(module)

    programs = {name: str(program(name, ClusterSettings())) for name in CONTROL_PLANE}
    with tempfile.TemporaryDirectory() as directory:
        layout = Layout(Path(directory))
        layout.reset()
        children = Children(lambda: None, close=[])
        try:
            began = time.perf_counter()
            plane = ControlPlane(programs, layout, children)
            plane.await_api_server()
            plane.controllers.start()
            plane.await_controllers()
            print(time.perf_counter() - began)
        finally:
            children.end()


if __name__ == "__main__":
    main()
