"""The one exception, and what Temporal's errors mean to a caller."""

from temporalio.api.errordetails.v1 import NamespaceNotFoundFailure
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode


class StepwellError(Exception):
    """Match on `code`: one of the engine's, or the `error` of an `end` node."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def unreachable(address: str) -> StepwellError:
    return StepwellError(
        "UNAVAILABLE",
        f"Temporal at {address} cannot be reached. Start it with `stepwell dev`, or set TEMPORAL_ADDRESS.",
    )


def unanswered(id: str) -> StepwellError:
    workers = "Are workers running for the roles workflow and storage (`stepwell worker`)?"
    return StepwellError("UNAVAILABLE", f'Instance "{id}" did not answer in time. {workers}')


def translate(error: RPCError, client: Client, id: str) -> StepwellError:
    address = client.service_client.config.target_host
    match error.status:
        case RPCStatusCode.NOT_FOUND:
            if any(detail.Is(NamespaceNotFoundFailure.DESCRIPTOR) for detail in error.grpc_status.details):
                message = f'Temporal has no namespace "{client.namespace}". Check TEMPORAL_NAMESPACE.'
                return StepwellError("UNAVAILABLE", message)
            return StepwellError("NOT_FOUND", f'There is no instance "{id}".')
        case RPCStatusCode.UNAVAILABLE:
            return unreachable(address)
        case RPCStatusCode.PERMISSION_DENIED | RPCStatusCode.UNAUTHENTICATED:
            message = f"Temporal at {address} refused the credentials. Check TEMPORAL_API_KEY and TEMPORAL_TLS_*."
            return StepwellError("UNAVAILABLE", message)
        case RPCStatusCode.DEADLINE_EXCEEDED | RPCStatusCode.CANCELLED | RPCStatusCode.FAILED_PRECONDITION:
            return unanswered(id)
    if "size exceeds limit" in error.message or "larger than max" in error.message:
        return StepwellError("TOO_LARGE", "That is more than Temporal carries in one message.")
    codes = {RPCStatusCode.RESOURCE_EXHAUSTED: "BUSY", RPCStatusCode.INVALID_ARGUMENT: "INVALID_INPUT"}
    return StepwellError(codes.get(error.status, "UNAVAILABLE"), f"Temporal refused: {error.message}")
