"""The pytest plugin. It stays out of every run that has no gherkube.yaml and did not ask for it."""

from pathlib import Path

import pytest

from gherkube.errors import GherkubeError
from gherkube.platforms import refuse_windows
from gherkube.plugin.flags import DEVELOP_FLAGS, RUN_FLAGS

_CONFIG_NAMES = ("gherkube.yaml", "gherkube.yml")


def pytest_addoption(parser: pytest.Parser) -> None:
    # Prefixed, since --config or --timeout would clash with other people's plugins.
    group = parser.getgroup("gherkube")
    group.addoption("--gherkube", action="store_true", help="run features without a gherkube.yaml")
    for flag in [*RUN_FLAGS, *DEVELOP_FLAGS]:
        group.addoption(f"--gherkube-{flag.name}", **flag.settings)


def pytest_configure(config: pytest.Config) -> None:
    given = config.getoption("gherkube_config")
    file = Path(given) if given else None if config.getoption("gherkube") else _find_config(config)
    if file or config.getoption("gherkube"):
        try:
            refuse_windows()
        except GherkubeError as error:
            raise pytest.UsageError(str(error)) from None
        from gherkube.plugin.activation import activate

        activate(config, file)


def _find_config(config: pytest.Config) -> Path | None:
    """Find a config at or above what is to be tested, but not above pytest's root."""
    for argument in config.args:
        path = (config.invocation_params.dir / argument.partition("::")[0]).resolve()
        for directory in (path, *path.parents):
            if not directory.is_relative_to(config.rootpath.resolve()):
                break
            for name in _CONFIG_NAMES:
                if (directory / name).is_file():
                    return directory / name
    return None
