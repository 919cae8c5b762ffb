"""Reads a followed log in the background, until the server ends it."""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING

from gherkube.interruption import cap_if_interrupted
from gherkube.kube.client import cut_off

if TYPE_CHECKING:
    import urllib3

END_SECONDS = 10.0  # a kubelet looks once a second whether the container still runs


class LogStream:
    """A log that a thread reads from a streamed response."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self._response = response
        self._text: str | None = None
        self._reader = threading.Thread(target=self._read, name="log stream", daemon=True)
        self._reader.start()

    def read_to_end(self) -> str | None:
        """Wait for the whole log. None if the reply broke off, or does not end."""
        self._reader.join(cap_if_interrupted(END_SECONDS))
        text = self._text
        if self._reader.is_alive():
            cut_off(self._response)
        return text

    def _read(self) -> None:
        from urllib3.exceptions import HTTPError

        with contextlib.suppress(HTTPError, OSError):
            self._text = self._response.read().decode(errors="replace")
