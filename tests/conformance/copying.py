import json
import shutil
from pathlib import Path

import yaml


def copy_conformance(directory, lacks):
    """Copies this suite, for a cluster that lacks some capabilities. Returns its config."""
    ignore = shutil.ignore_patterns("test_*", "__pycache__")
    shutil.copytree(Path(__file__).parent, directory, dirs_exist_ok=True, ignore=ignore)
    file = directory / "conformance.yaml"
    config = yaml.safe_load(file.read_text())
    system = config["systems"]["web"]
    system["capabilities"] = [each for each in system["capabilities"] if each not in lacks]
    file.write_text(json.dumps(config))
    return file
