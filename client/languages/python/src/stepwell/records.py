"""Finding instances and tasks, and sending messages by key. Only the HTTP server can do those."""

import asyncio
import json
import os
import re
from dataclasses import dataclass
from datetime import timedelta
from http.client import HTTPException
from typing import Any, Generic, Literal, Self, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

from .errors import StepwellError
from .link import as_sent
from .shapes import Answer, StatusName, Task, Wire

Item = TypeVar("Item")

_TIMEOUT = timedelta(seconds=90)
_NO_ANSWER = ("UNAUTHENTICATED", "NOT_FOUND", "UNAVAILABLE", "INTERNAL")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None
    """The `after` of the next page."""


@dataclass(frozen=True)
class InstanceRow:
    id: str
    process: str
    version: int | None
    status: StatusName
    nodes: list[str]
    started_by: str | None
    started_at: str
    closed_at: str | None
    key: str | None
    title: str | None
    index: dict[str, Any] | None

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        names = ("id", "process", "version", "status", "nodes", "startedBy", "startedAt", "closedAt")
        values: list[Any] = [wire[name] for name in names] + [wire.get(name) for name in ("key", "title", "index")]
        return cls(*values)


@dataclass(frozen=True)
class Reply:
    decision: str
    by: str
    comment: Any
    data: Any
    """The filled-in form."""


@dataclass(frozen=True)
class TaskRow:
    """`key` and `title` are those of the instance. `reply` is None unless the task has been decided."""

    task: Task
    instance: str
    process: str
    key: str | None
    title: str | None
    opened_at: str
    closed_at: str | None
    reply: Reply | None

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        reply = wire.get("reply")
        return cls(
            task=Task.from_wire(wire),
            instance=wire["instance"],
            process=wire["process"],
            key=wire.get("key"),
            title=wire.get("title"),
            opened_at=wire["openedAt"],
            closed_at=wire.get("closedAt"),
            reply=reply and Reply(reply["decision"], reply["by"], reply.get("comment"), reply.get("data")),
        )


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the token along to another host."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Records:
    """The HTTP API. `token` is an API key or an access token. The defaults are STEPWELL_URL and STEPWELL_API_KEY."""

    def __init__(self, url: str | None = None, *, token: str | None = None, timeout: timedelta = _TIMEOUT) -> None:
        self.url = (url or os.environ.get("STEPWELL_URL") or "http://127.0.0.1:7280").rstrip("/")
        self._token = (token or os.environ.get("STEPWELL_API_KEY", "")).strip()
        self._seconds = timeout.total_seconds()
        if not re.match(r"https?://", self.url):
            raise StepwellError("INVALID_CONFIG", "The URL of the HTTP server must begin with http:// or https://.")
        # The error that a header would give quotes its value.
        if not re.fullmatch(r"[!-~]*", self._token):
            raise StepwellError("UNAUTHENTICATED", "The API key or token must be ASCII without spaces.")

    async def message(
        self,
        process: str,
        key: str | int,
        name: str | None = None,
        data: object = None,
        *,
        text: str | None = None,
        actor: str | None = None,
        tenant: str | None = None,
        command_id: str | None = None,
    ) -> Answer:
        """Sends a message to the instance that has this key. A refusal is an answer. Raises NOT_FOUND if none has."""
        message = {"name": name, "data": data, "text": text, "actor": actor, "commandId": command_id}
        body = as_sent({"process": process, "key": key, "tenant": tenant, **message})
        try:
            return Answer.from_wire(await self._call("/messages", {}, json.dumps(body).encode()))
        except StepwellError as error:
            if error.code in _NO_ANSWER:
                raise
            return Answer(False, error.code, error.message)

    async def instances(self, **query: str | int | bool | None) -> Page[InstanceRow]:
        """Takes the parameters of GET /api/instances, such as q, key, where, from_, to, started_by, limit and after."""
        page = await self._call("/instances", query)
        return Page([InstanceRow.from_wire(item) for item in page["items"]], page["next"])

    async def tasks(self, state: Literal["open", "closed"] = "open", **query: str | int | None) -> Page[TaskRow]:
        """Takes the parameters of GET /api/tasks, such as q, actor, decided_by, instance, limit and after."""
        page = await self._call("/tasks", {**query, "state": state})
        return Page([TaskRow.from_wire(item) for item in page["items"]], page["next"])

    async def _call(self, path: str, query: Wire, body: bytes | None = None) -> Any:
        given = {_camel(name): _text(value) for name, value in query.items() if value is not None}
        request = Request(f"{self.url}/api{path}?{urlencode(given)}", body, {"content-type": "application/json"})
        if self._token:
            request.add_header("authorization", f"Bearer {self._token}")
        return await asyncio.to_thread(self._send, request)

    def _send(self, request: Request) -> Any:
        hint = "Start it with `stepwell dev` or `stepwell serve`, or set STEPWELL_URL."
        try:
            try:
                with build_opener(_NoRedirects).open(request, timeout=self._seconds) as response:
                    return json.load(response)
            except HTTPError as error:
                with error:
                    failure = json.load(error)
                raise StepwellError(failure["code"], failure["message"]) from None
        except (OSError, HTTPException) as error:
            raise StepwellError("UNAVAILABLE", f"The HTTP server at {self.url} cannot be reached. {hint}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise StepwellError("UNAVAILABLE", f"{self.url} did not answer as Stepwell does. {hint}") from error


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
