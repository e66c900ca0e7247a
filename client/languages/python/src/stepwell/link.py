"""What a client and its instances share: the connection, the signing key and the time that a call may take."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from temporalio.client import Client, WorkflowUpdateRPCTimeoutOrCancelledError
from temporalio.converter import DataConverter
from temporalio.service import RPCError

from .encryption import unknown_key
from .errors import StepwellError, translate, unanswered
from .signing import check_sendable, sign

DEFAULT_TENANT = "default"

# Counted until the instance takes the command in, so it must outlast a restart of the workflow workers.
_SIGNATURE_SECONDS = 600


@dataclass(frozen=True)
class Link:
    client: Client
    signing_key: str | None = field(repr=False)
    timeout_seconds: float

    def plain(self, argument: Mapping[str, object]) -> dict[str, Any]:
        """The argument as it will arrive, in which a dataclass has become an object. That is what gets signed."""
        return as_sent(argument, self.client.data_converter)

    def signed(self, argument: dict[str, Any], *, tenant: str, id: str, action: str) -> dict[str, Any]:
        if self.signing_key is None or "signature" in argument:
            return argument
        expiry = int(time.time()) + _SIGNATURE_SECONDS
        signature = sign(self.signing_key, tenant=tenant, id=id, action=action, argument=argument, expiry=expiry)
        return {**argument, "signature": signature}

    @asynccontextmanager
    async def call(self, id: str, *, timed: bool = True) -> AsyncIterator[None]:
        """Around each call to Temporal about the instance `id`."""
        try:
            async with asyncio.timeout(self.timeout_seconds if timed else None):
                try:
                    yield
                except WorkflowUpdateRPCTimeoutOrCancelledError as error:
                    # Temporal's SDK reports the cancellation of the calling task under this name too.
                    if isinstance(error.__cause__, asyncio.CancelledError):
                        raise error.__cause__ from None
                    raise TimeoutError from error
        except TimeoutError as error:
            raise unanswered(id) from error
        except RPCError as error:
            raise translate(error, self.client, id) from error
        except KeyError as error:
            # How Temporal's converter reports a payload that no codec has opened.
            if "binary/encrypted" in str(error):
                raise unknown_key() from error
            raise


def as_sent(argument: Mapping[str, object], converter: DataConverter = DataConverter.default) -> dict[str, Any]:
    """The argument as JSON values, without its keys that are None. Refuses what would not arrive as it was meant."""
    given = {key: value for key, value in argument.items() if value is not None}
    try:
        plain: dict[str, Any] = json.loads(converter.payload_converter.to_payload(given).data)
    except (TypeError, ValueError, RuntimeError) as error:
        raise StepwellError("INVALID_INPUT", f"The argument is not JSON: {error}") from error
    check_sendable(plain)
    return plain
