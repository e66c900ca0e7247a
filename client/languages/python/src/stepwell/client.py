"""Connecting, and starting instances."""

import asyncio
import os
import re
import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Self

from temporalio.client import Client
from temporalio.common import WorkflowIDReusePolicy
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import WorkflowAlreadyStartedError

from .encryption import PayloadCipher
from .errors import StepwellError, unreachable
from .instance import Instance
from .link import DEFAULT_TENANT, Link
from .signing import digest_of

_CONNECT_SECONDS = 5
_TIMEOUT = timedelta(seconds=60)


class Stepwell:
    """A typed face on a Temporal client.

    `signing_key` signs each start and command: whoever holds it can act as anybody. `call_timeout` bounds each call
    to Temporal, but not the wait for a result.
    """

    def __init__(self, temporal: Client, *, signing_key: str | None = None, call_timeout: timedelta = _TIMEOUT) -> None:
        self.temporal = temporal
        self._link = Link(temporal, signing_key, call_timeout.total_seconds())

    @classmethod
    async def connect(
        cls,
        address: str | None = None,
        *,
        namespace: str | None = None,
        signing_key: str | None = None,
        encryption_keys: Sequence[str] | None = None,
        data_converter: DataConverter = DataConverter.default,
        call_timeout: timedelta = _TIMEOUT,
    ) -> Self:
        """Temporal's standard variables, STEPWELL_SIGNING_KEY and STEPWELL_ENCRYPTION_KEY fill in what is left out."""
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address or config.get("target_host") or "127.0.0.1:7233"
        config["namespace"] = namespace or config.get("namespace") or "default"
        if encryption_keys is None:
            encryption_keys = _keys_in("STEPWELL_ENCRYPTION_KEY")
        if encryption_keys:
            data_converter = replace(data_converter, payload_codec=PayloadCipher(encryption_keys))
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                temporal = await Client.connect(**config, data_converter=data_converter)
        except (RuntimeError, TimeoutError) as error:
            raise unreachable(config["target_host"]) from error
        signing_key = signing_key or next(iter(_keys_in("STEPWELL_SIGNING_KEY")), None)
        return cls(temporal, signing_key=signing_key, call_timeout=call_timeout)

    async def start(
        self,
        process: str,
        input: object = None,
        *,
        id: str | None = None,
        actor: str | None = None,
        tenant: str | None = None,
    ) -> Instance:
        """`process` reads "purchase" or "purchase@3". The same id and arguments again start nothing new."""
        id = id or f"{process.partition('@')[0]}-{str(uuid.uuid4())[:13]}"
        link = self._link
        argument = link.plain(
            {"process": process, "input": {} if input is None else input, "actor": actor, "tenant": tenant}
        )
        digest = digest_of(argument)
        summary = f"{process}, started by {actor}" if actor else process
        async with link.call(id):
            try:
                await self.temporal.start_workflow(
                    "process",
                    link.signed(argument, tenant=tenant or DEFAULT_TENANT, id=id, action="start"),
                    id=id,
                    task_queue="stepwell",
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                    memo={"process": process, "startedWith": digest} | ({"tenant": tenant} if tenant else {}),
                    # The Web UI reads it as Markdown.
                    static_summary=re.sub(r"[^\w ,.@-]|_", " ", summary)[:100],
                )
            except WorkflowAlreadyStartedError:
                existing = await self.temporal.get_workflow_handle(id).describe()
                if await existing.memo_value("startedWith", None) != digest:
                    message = f'An instance "{id}" exists, and was started with other arguments.'
                    raise StepwellError("ALREADY_EXISTS", message) from None
        return Instance(link, id, tenant or DEFAULT_TENANT)

    def instance(self, id: str, *, tenant: str | None = None) -> Instance:
        """A signature names the tenant. It is looked up for an instance that a client or the HTTP server started."""
        return Instance(self._link, id, tenant)


def _keys_in(variable: str) -> list[str]:
    return [key.strip() for key in os.environ.get(variable, "").split(",") if key.strip()]
