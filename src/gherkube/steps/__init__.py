"""The sentences. Each is a few lines that call `Scenario`."""

import importlib
import pkgutil
from types import ModuleType


def sentence_modules() -> list[ModuleType]:
    """The modules that pytest loads as plugins."""
    from gherkube.steps import sentences

    found = pkgutil.iter_modules(sentences.__path__, f"{sentences.__name__}.")
    return [importlib.import_module(module.name) for module in found]
