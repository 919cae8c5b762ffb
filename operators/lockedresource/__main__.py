"""Starts the locked-resource operator."""

import logging

from operators.lockedresource.parents import PlainParents, TemplatedParents
from operators.runtime import main

# At debug level, every probe would get a line.
logging.getLogger("operators.runtime.servers").setLevel(logging.INFO)
main("lockedresource", [PlainParents, TemplatedParents])
