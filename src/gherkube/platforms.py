"""What this machine's operating system allows. It imports nothing that Windows lacks."""

import platform

from gherkube.errors import SetupError


def is_linux() -> bool:
    return platform.system() == "Linux"


def refuse_windows() -> None:
    """Raise on Windows, which lacks the file locks, signals and process groups that a run needs."""
    if platform.system() == "Windows":
        raise SetupError("Windows is not supported. Run gherkube in WSL 2.")
