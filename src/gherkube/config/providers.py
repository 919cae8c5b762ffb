"""Lists the cluster providers without importing any, so that settings can be validated cheaply."""

import importlib.util
import pkgutil

PACKAGE = "gherkube.providers"
_LISTED_FIRST = ("local", "kind", "existing")


def provider_names() -> list[str]:
    """The public modules and packages in `gherkube/providers/`."""
    spec = importlib.util.find_spec(PACKAGE)
    assert spec is not None
    found = [module.name for module in pkgutil.iter_modules(spec.submodule_search_locations)]
    return [name for name in dict.fromkeys([*_LISTED_FIRST, *found]) if not name.startswith("_")]
