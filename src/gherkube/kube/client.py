"""HTTP to the API server."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from gherkube.errors import GherkubeError
from gherkube.kube.connection import connect
from gherkube.kube.login import Login
from gherkube.kube.objects import Object

if TYPE_CHECKING:
    import tenacity
    import urllib3

JSON = "application/json"
REQUEST_SECONDS = 35.0  # an admission webhook may take 30
RETRY_SECONDS = 20.0  # an API server restarts within this
_ECHO_OF_PATCHED = re.compile(r'^ *"" is invalid: patch: Invalid value: "(?:[^"\\]|\\.)*": ')


class ApiError(GherkubeError):
    """The API server answered with an error."""

    def __init__(self, status: int, message: str, details: Object | None = None) -> None:
        super().__init__(f"{message} (HTTP {status})")
        self.status = status
        self.details = details or {}


class Unreachable(GherkubeError):
    """The API server gave no answer."""

    def __init__(self, message: str, *, sent: bool) -> None:
        super().__init__(message)
        self.sent = sent


@dataclass(frozen=True)
class Reply:
    status: int
    data: bytes
    headers: Mapping[str, str]

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def json(self) -> Object:
        parsed: Object = json.loads(self.data)
        return parsed

    def error(self) -> ApiError:
        try:
            status = self.json()
            # The server quotes the whole patched object before it names the field at fault.
            message = _ECHO_OF_PATCHED.sub("The patch is invalid: ", status["message"])
            return ApiError(self.status, message, status.get("details"))
        except (ValueError, KeyError, TypeError):
            return ApiError(self.status, self.text.strip()[:500] or "the request failed")


class Client:
    """Thread-safe. Every request has a time-out, and no write that may have arrived is resent."""

    def __init__(self, kubeconfig: Path) -> None:
        self._login = Login(kubeconfig)
        self._connection = connect(self._login, kubeconfig.parent)
        self.server = self._connection.server

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: object = None,
        content_type: str = JSON,
        accept: str = JSON,
        headers: Mapping[str, str] | None = None,
        tolerate: Container[int] = (),
        patience: float = RETRY_SECONDS,
    ) -> Reply:
        """Send a request, retrying passing faults for `patience` seconds.

        Raises ApiError for an error status that is not in `tolerate`, or Unreachable.
        """
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        all_headers = {"Accept": accept, "Content-Type": content_type, **(headers or {})}

        def attempt() -> Reply:
            response = self._send(method, path, query, data, all_headers, REQUEST_SECONDS)
            reply = Reply(response.status, response.data, response.headers)
            if reply.status >= 400 and reply.status not in tolerate:
                error = reply.error()
                error.details.setdefault("retryAfterSeconds", reply.headers.get("Retry-After"))
                raise error
            return reply

        return _retrying(method, patience)(attempt)

    def stream(
        self, path: str, query: Mapping[str, Any], *, silence: float, accept: str = JSON
    ) -> urllib3.BaseHTTPResponse:
        """Open a stream, which fails after `silence` seconds without a byte. Tried once."""
        response = self._send("GET", path, query, None, {"Accept": accept}, silence, stream=True)
        if response.status >= 400:
            raise Reply(response.status, response.read(), response.headers).error()
        return response

    def close(self) -> None:
        self._connection.pool.clear()

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None,
        data: bytes | None,
        headers: Mapping[str, str],
        seconds: float,
        *,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        import urllib3
        from urllib3.exceptions import ConnectTimeoutError, HTTPError

        sent_headers = urllib3.HTTPHeaderDict({"User-Agent": "gherkube", **headers})
        if "Impersonate-User" not in sent_headers:
            sent_headers.extend(self._login.impersonation())
        if from_plugin := self._login.token():
            sent_headers["Authorization"] = f"Bearer {from_plugin}"
        elif authorization := self._connection.authorization():
            sent_headers["Authorization"] = authorization
        url = self.server + path + (f"?{urlencode(query)}" if query else "")
        try:
            response = self._connection.pool.urlopen(
                method,
                url,
                body=data,
                headers=sent_headers,
                timeout=urllib3.Timeout(connect=10, read=seconds),
                retries=False,
                redirect=False,
                preload_content=not stream,
            )
        except (HTTPError, OSError) as error:
            sent = not isinstance(error, ConnectTimeoutError)  # a refusal is one, too
            message = f"The API server at {self.server} did not answer {method} {path}: {error}"
            if sent and method != "GET":
                message += "\nThe write may or may not have happened, so it was not sent again."
            raise Unreachable(message, sent=sent) from error
        if response.status == 401:
            self._login.forget()
        return response


def cut_off(stream: urllib3.BaseHTTPResponse) -> None:
    """End a stream that another thread may be reading, or have finished."""
    with contextlib.suppress(ValueError, RuntimeError, OSError):
        stream.shutdown()  # type: ignore[attr-defined, unused-ignore]


def _retrying(method: str, patience: float) -> tenacity.Retrying:
    import tenacity

    def is_passing(error: BaseException) -> bool:
        if isinstance(error, Unreachable):
            return method == "GET" or not error.sent
        if isinstance(error, ApiError):
            return error.status == 429 or (method == "GET" and error.status >= 500)
        return False

    def pause(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.details.get("retryAfterSeconds") if isinstance(error, ApiError) else None
        if str(asked).isdigit():
            return min(float(str(asked)), patience)
        return min(0.02 * 2.0**state.attempt_number, 1.0)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_passing),
        wait=pause,
        stop=tenacity.stop_after_delay(patience),
        reraise=True,
    )
