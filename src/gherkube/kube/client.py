"""HTTP to the API server."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlencode

from gherkube.errors import GherkubeError, SetupError
from gherkube.interruption import INTERRUPTED
from gherkube.kube.connection import Connection
from gherkube.kube.objects import Object

if TYPE_CHECKING:
    import tenacity
    import urllib3

JSON = "application/json"
REQUEST_SECONDS = 35.0  # an admission webhook may take 30
RETRY_SECONDS = 20.0  # an API server restarts within this
_LATE_WEBHOOK = re.compile(
    "failed calling webhook.*(deadline exceeded|handshake timeout|Timeout exceeded)"
)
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
    """A complete HTTP response."""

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
        """The error that this reply's body describes."""
        try:
            status = self.json()
            # The server quotes the whole patched object before it names the field at fault.
            message = _ECHO_OF_PATCHED.sub("The patch is invalid: ", status["message"])
            return ApiError(self.status, message, status.get("details"))
        except (ValueError, KeyError, TypeError):
            return ApiError(self.status, self.text.strip()[:500] or "the request failed")


@dataclass(frozen=True)
class Outgoing:
    """A request that is about to be sent."""

    method: str
    path: str
    query: Mapping[str, Any]
    body: object = None
    content_type: str = JSON
    impersonated: str | None = None


class Guard(Protocol):
    """Sees each request of a client, and each denial, and may raise an error of its own."""

    def before(self, request: Outgoing) -> None: ...

    def after_denial(self, request: Outgoing, error: ApiError) -> None: ...


class Client:
    """Sends requests to one API server, with time-outs and retries. Thread-safe.

    Transient errors are retried for `patience` seconds. A write that may have arrived is sent
    again only with `resend_writes`, which is for callers whose writes are safe to repeat.
    Retries end at once when `breakdown` says why the server will not come back.
    """

    def __init__(
        self,
        connection: Connection,
        *,
        timeout: float = REQUEST_SECONDS,
        patience: float = RETRY_SECONDS,
        resend_writes: bool = False,
        user_agent: str = "gherkube",
        breakdown: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._breakdown = breakdown
        self.server = connection.server
        self._connection = connection
        self._timeout = timeout
        self._patience = patience
        self._resend_writes = resend_writes
        self._user_agent = user_agent
        self.guard: Guard | None = None
        self.outwaits_webhooks = False
        """Whether to send a request again and again while its webhook answers too late."""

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
        patience: float | None = None,
        timeout: float | None = None,
    ) -> Reply:
        """Send a request, with the client's `patience` and `timeout` unless they are given.

        Raises ApiError for an error status that is not in `tolerate`, or Unreachable.
        """
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        all_headers = {"Accept": accept, "Content-Type": content_type, **(headers or {})}
        user = all_headers.get("Impersonate-User")
        outgoing = Outgoing(method, path, query or {}, body, content_type, user)
        if self.guard:
            self.guard.before(outgoing)

        def send() -> Reply:
            response = self._send(method, path, query, data, all_headers, timeout or self._timeout)
            return Reply(response.status, response.data, response.headers)

        def attempt() -> Reply:
            reply = send()
            while self.outwaits_webhooks and _is_late_webhook(reply) and not INTERRUPTED.is_set():
                reply = send()
            if reply.status >= 400 and reply.status not in tolerate:
                error = reply.error()
                error.details.setdefault("retryAfterSeconds", reply.headers.get("Retry-After"))
                if self.guard and reply.status == 403:
                    self.guard.after_denial(outgoing, error)
                raise error
            return reply

        patience = self._patience if patience is None else patience
        return _retrying(self._may_resend(method), patience)(attempt)

    def stream(
        self, path: str, query: Mapping[str, Any], *, silence: float | None, accept: str = JSON
    ) -> urllib3.BaseHTTPResponse:
        """Open a stream, which fails after `silence` seconds without a byte. Tried once."""
        if self.guard:
            self.guard.before(Outgoing("GET", path, query))
        response = self._send("GET", path, query, None, {"Accept": accept}, silence, stream=True)
        if response.status >= 400:
            raise Reply(response.status, response.read(), response.headers).error()
        return response

    def raise_on_breakdown(self) -> None:
        """Raise SetupError if the server is known to be down for good."""
        if problem := self._breakdown():
            raise SetupError(problem)

    def close(self) -> None:
        self._connection.pool.clear()

    def _may_resend(self, method: str) -> bool:
        return method == "GET" or self._resend_writes

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None,
        data: bytes | None,
        headers: Mapping[str, str],
        seconds: float | None,
        *,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        import urllib3
        from urllib3.exceptions import ConnectTimeoutError, HTTPError

        sent_headers = urllib3.HTTPHeaderDict({"User-Agent": self._user_agent, **headers})
        if "Impersonate-User" not in sent_headers:
            sent_headers.extend(self._connection.impersonation)
        if authorization := self._connection.authorization():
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
            self.raise_on_breakdown()
            sent = not isinstance(error, ConnectTimeoutError)  # a refusal is one, too
            message = f"The API server at {self.server} did not answer {method} {path}: {error}"
            if sent and not self._may_resend(method):
                message += "\nThe write may or may not have happened, so it was not sent again."
            raise Unreachable(message, sent=sent) from error
        if response.status == 401:
            self._connection.on_unauthorized()
        return response


def cut_off(stream: urllib3.BaseHTTPResponse) -> None:
    """End a stream that another thread may be reading, or have finished."""
    with contextlib.suppress(ValueError, RuntimeError, OSError):
        stream.shutdown()  # type: ignore[attr-defined, unused-ignore]


def _is_late_webhook(reply: Reply) -> bool:
    """Whether admission gave up waiting, in which case nothing was stored."""
    return reply.status == 500 and bool(_LATE_WEBHOOK.search(reply.text))


def _retrying(may_resend: bool, patience: float) -> tenacity.Retrying:
    import tenacity

    def is_transient(error: BaseException) -> bool:
        if isinstance(error, Unreachable):
            return may_resend or not error.sent
        if isinstance(error, ApiError):
            return error.status == 429 or (may_resend and error.status >= 500)
        return False

    def pause(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.details.get("retryAfterSeconds") if isinstance(error, ApiError) else None
        if str(asked).isdigit():
            return min(float(str(asked)), patience)
        return min(0.02 * 2.0**state.attempt_number, 1.0)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_transient),
        wait=pause,
        stop=tenacity.stop_after_delay(patience),
        reraise=True,
    )
