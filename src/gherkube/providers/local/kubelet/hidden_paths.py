"""Tells from a failed process's last output whether it missed something that the sandbox hides."""

import os
import re
from pathlib import Path

from gherkube.kube.objects import Object
from gherkube.providers.local.image_records import HostImage
from gherkube.providers.local.linux.sandbox import PRIVATE_DIRECTORIES

_END_BYTES = 2000
_MISSING_FILE = re.compile(r"no such file|not found|ENOENT|can't open|cannot open", re.IGNORECASE)
_MISSING_CODE = re.compile(r"No module named|Cannot find module|loading shared libraries|execvp")


def explain(image: HostImage, log: Path, container: Object) -> str | None:
    """Say what the sandbox hides and how to show it, if the log's end suggests that cause."""
    if not image.bwrap:
        return None
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _END_BYTES))
        end = file.read().decode(errors="replace").replace("\0", "")
    key = f'`visible` of image "{image.repository}" in gherkube.yaml'
    shown = [path for path in image.visible if path not in ("/", "/var", *PRIVATE_DIRECTORIES)]
    shown += [mount["mountPath"] for mount in container.get("volumeMounts", [])]
    for line in filter(_MISSING_FILE.search, reversed(end.splitlines())):
        for word in re.findall(r"""[^\s'"`:,()]*/[^\s'"`:,()]+""", line):
            path = Path(os.path.realpath(Path(image.workdir, word)))
            is_private = any(Path(each) in path.parents for each in PRIVATE_DIRECTORIES)
            if is_private and os.path.lexists(path) and not any(map(path.is_relative_to, shown)):
                return f"The sandbox hides the host's {path}. To show it, add it to {key}."
    if _MISSING_CODE.search(end):
        return (
            f"The sandbox hides the host's {', '.join(PRIVATE_DIRECTORIES)}. "
            f"If what is missing lies there, add its path to {key}."
        )
    return None
