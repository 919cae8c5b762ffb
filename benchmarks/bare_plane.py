"""Prints how long the three programs of the control plane take to start, with nothing around."""

import tempfile
import time
from pathlib import Path

from gherkube.clusters.local.children import Children
from gherkube.clusters.local.control_plane import ControlPlane
from gherkube.clusters.local.layout import Layout
from gherkube.clusters.programs import CONTROL_PLANE, program
from gherkube.config.model import ClusterSettings


def main() -> None:
    import gherkube.clusters.local.api  # noqa: F401 - loaded before the clock starts

    programs = {name: str(program(name, ClusterSettings())) for name in CONTROL_PLANE}
    with tempfile.TemporaryDirectory() as folder:
        layout = Layout(Path(folder))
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
