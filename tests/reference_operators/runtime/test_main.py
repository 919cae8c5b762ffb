import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from operators.olm.extensions import Extensions
from operators.olm.objectsets import ObjectSets
from operators.runtime.main import with_fault

ROOT = Path(__file__).parents[3]
OLM_FAULTS = yaml.safe_load((ROOT / "gherkube.yaml").read_text())["systems"]["olm"]["faults"]


@pytest.mark.parametrize("name", OLM_FAULTS)
def test_a_declared_fault_replaces_one_component(name):
    originals = [ObjectSets, Extensions]
    assert (
        len(set(with_fault("olm", originals, OLM_FAULTS[name]["env"]["FAULT"])) - set(originals))
        == 1
    )


def test_an_unknown_fault_stops_the_operator():
    done = subprocess.run(
        [sys.executable, "-S", "-m", "operators.olm"],  # -S: only the standard library
        env=os.environ | {"FAULT": "no-such"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert 'olm has no fault "no-such"; it has: accept-mutable' in done.stderr
