"""Requests to a service, repeated when that may help, with its problems as exceptions."""

from __future__ import annotations

import json
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from ._errors import InputError, ServiceError
from ._keywords import Json

# Seconds of silence to bear. A large upload may wait its turn before it is read.
PATIENCE = 600.0
CONNECTING = 30.0


def refusal(status: int, detail: str) -> Exception:
    return InputError(detail) if status in (400, 409, 413, 422) else ServiceError(detail, status)


class Connection:
    def __init__(self, url: str, key: str, retries: int, patience: float = PATIENCE) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError("url: it must start with http:// or https://")
        if not (key.isascii() and key.isprintable()):
            raise InputError("key: it holds characters that no API key has")
        self._url, self._key, self._patience = url, key, patience
        # Every method is safe to repeat: a job carries an idempotency key, and an upload changes nothing that exists.
        retry = Retry(
            total=retries,
            other=0,
            allowed_methods=None,
            status_forcelist=(429, 502, 503, 504),
            backoff_factor=0.25,
            backoff_max=5,
            raise_on_status=False,
        )
        self._session = requests.Session()
        self._session.mount(url, HTTPAdapter(max_retries=retry))

    def hurried(self) -> Connection:
        """The same service, for a caller who has pressed Ctrl-C."""
        return Connection(self._url, self._key, retries=0, patience=0.4)

    def send(self, method: str, path: str, **options: Any) -> bytes:
        try:
            reply = self._session.request(
                method,
                f"{self._url}/v1/{path}",
                auth=self._sign if self._key else None,
                timeout=(min(CONNECTING, self._patience), self._patience),
                allow_redirects=False,
                **options,
            )
        except requests.RequestException as error:
            raise ServiceError(f"no reply from {self._url}: {error}") from error
        if reply.status_code < 300:
            return reply.content
        if reply.headers.get("Content-Type") == "application/problem+json":
            raise refusal(reply.status_code, reply.json()["detail"])
        moved = f", to {reply.headers['Location']}" if reply.is_redirect else ""
        raise ServiceError(f"{reply.url} answered {reply.status_code} {reply.reason}{moved}", reply.status_code)

    def json(self, method: str, path: str, **options: Any) -> Json:
        content = self.send(method, path, **options)
        try:
            return dict(json.loads(content))
        except ValueError:
            raise ServiceError(f"{self._url} did not answer as a causal-bounds service does") from None

    def has(self, path: str) -> bool:
        try:
            self.send("GET", path)
        except ServiceError as error:
            if error.status != 404:
                raise
            return False
        return True

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request
