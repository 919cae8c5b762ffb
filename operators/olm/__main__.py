"""Starts the OLMv1 operator."""

import argparse
from pathlib import Path

from operators.olm.extensions import Extensions
from operators.olm.objectsets import ObjectSets
from operators.runtime import main

flags = argparse.ArgumentParser(prog="olm")
flags.add_argument("--ca-file", type=Path, help="the authority of catalogs and registries")
main("olm", [ObjectSets, Extensions], flags)
