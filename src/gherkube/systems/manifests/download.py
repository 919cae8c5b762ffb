"""Fetches manifests that a system names by their URL."""

import re

from gherkube.errors import InputError, SetupError

_DOWNLOAD_LIMIT = 64 * 2**20
_LOOPBACK = re.compile(r"https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$)")


def is_url(text: str) -> bool:
    return text.startswith(("https://", "http://"))


def download(url: str) -> str:
    """The text at a URL."""
    import http.client
    import urllib.request

    # Like kubectl, use no proxy for loopback.
    proxies = urllib.request.ProxyHandler({} if _LOOPBACK.match(url) else None)
    try:
        with urllib.request.build_opener(proxies).open(url, timeout=60) as response:
            data: bytes = response.read(_DOWNLOAD_LIMIT + 1)
            missing = response.length
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise SetupError(f"{url} could not be fetched: {error}") from error
    if len(data) > _DOWNLOAD_LIMIT:
        raise InputError(f"{url} is larger than the limit of {_DOWNLOAD_LIMIT // 2**20} MiB.")
    if missing:
        raise SetupError(f"The download of {url} was cut short. Try again.")
    return data.decode("utf-8-sig", errors="replace")
