"""One instance, through Temporal."""

import asyncio
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, overload

from temporalio.client import (
    WorkflowExecutionStatus,
    WorkflowFailureError,
    WorkflowQueryFailedError,
    WorkflowUpdateFailedError,
)
from temporalio.exceptions import ApplicationError, CancelledError
from temporalio.service import RPCError, RPCStatusCode

from .errors import StepwellError
from .link import DEFAULT_TENANT, Link
from .shapes import Answer, Layers, Result, Status, Task, Usage, Value
from .signing import digest_of


def owner_of(task: object) -> str | None:
    """A descendant's task has an id that ends in `@` and the id of the instance that owns it."""
    return task.partition("@")[2] or None if isinstance(task, str) else None


class Instance:
    """A refused command is an answer. Everything else that goes wrong raises a `StepwellError`."""

    def __init__(self, link: Link, id: str, tenant: str | None) -> None:
        self.id = id
        self._link = link
        self._tenant = tenant
        self._workflow = link.client.get_workflow_handle(id)

    async def status(self) -> Status:
        async with self._link.call(self.id):
            described = await self._workflow.describe()
            process = await described.memo_value("process", "")
        if described.status not in (WorkflowExecutionStatus.TERMINATED, WorkflowExecutionStatus.TIMED_OUT):
            return Status.from_wire(await self._query("status"))
        # A terminated run's own state, if it can be read at all, still says that it is waiting.
        try:
            last = Status.from_wire(await self._query("status"))
        except StepwellError:
            return Status("terminated", process, None, [], [], [], Usage(), [])
        return replace(last, status="terminated", active=[], tasks=[], back_targets=[])

    async def context(self, branch: str | None = None) -> Layers:
        try:
            return Layers.from_wire(await self._query("context", {"branch": branch}))
        except StepwellError as error:
            # Under encryption, Temporal hands on only this stand-in for the text of a failed query.
            if error.message != "Encoded failure":
                raise
            raise StepwellError(error.code, f'No branch "{branch}" is open.') from error

    async def answer(self, command_id: str) -> Answer | None:
        """The answer that a command got, if it has had one."""
        wire = await self._query("command", command_id)
        return None if wire is None else Answer.from_wire(wire)

    async def decide(
        self,
        task: Task | str,
        decision: str,
        *,
        actor: str,
        comment: str | None = None,
        data: object = None,
        command_id: str | None = None,
    ) -> Answer:
        argument = {"task": _id_of(task), "decision": decision, "comment": comment, "data": data}
        return await self.send("decide", {**argument, "actor": actor, "commandId": command_id})

    async def route_back(
        self,
        to: str | int,
        *,
        actor: str,
        task: Task | str | None = None,
        comment: str | None = None,
        then: Literal["redo", "return"] | None = None,
        force: bool | None = None,
        command_id: str | None = None,
    ) -> Answer:
        """Sends work back to a node, or to a visit by its number. `task` says from where, when several are open."""
        argument = {"to": to, "task": _id_of(task), "comment": comment, "then": then, "force": force}
        return await self.send("routeBack", {**argument, "actor": actor, "commandId": command_id})

    async def compensate(self, *, actor: str, comment: str | None = None, command_id: str | None = None) -> Answer:
        """As an admin, cancels the instance and compensates its writes."""
        return await self.send("compensate", {"actor": actor, "comment": comment, "commandId": command_id})

    async def send(self, name: str, command: Mapping[str, object]) -> Answer:
        """Sends any command, with the keys that it has on the wire.

        Give it a `commandId` to be able to send it again safely. One about a descendant's task goes straight to that
        descendant.
        """
        argument = self._link.plain(command)
        tenant = DEFAULT_TENANT if self._link.signing_key is None else await self._find_tenant()
        owner = owner_of(argument.get("task")) or self.id
        if owner != self.id:
            return await Instance(self._link, owner, tenant).send(name, argument)
        # A signature that came with the command covers it as it is.
        if "signature" not in argument:
            argument.setdefault("commandId", str(uuid.uuid4()))
        signed = self._link.signed(argument, tenant=tenant, id=self.id, action=name)
        async with self._link.call(self.id):
            try:
                return Answer.from_wire(await self._workflow.execute_update(name, signed))
            except WorkflowUpdateFailedError as error:
                why = str(error.cause)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                why = error.message
        return await self._late_answer(name, argument, why)

    async def cancel(self) -> Answer:
        async with self._link.call(self.id):
            if (await self._workflow.describe()).status != WorkflowExecutionStatus.RUNNING:
                return Answer(False, "INSTANCE_CLOSED", "The instance has already ended.")
            await self._workflow.cancel()
        return Answer(True)

    @overload
    async def result(self) -> Result[Any]: ...

    @overload
    async def result(self, result_type: type[Value]) -> Result[Value]: ...

    async def result(self, result_type: type[Any] | None = None) -> Result[Any]:
        """Waits for the end. A failed instance raises its code; any other end raises CANCELLED or TERMINATED."""
        async with self._link.call(self.id, timed=False):
            try:
                ended: Result[Any] = Result.from_wire(await self._workflow.result())
            except WorkflowFailureError as error:
                if isinstance(error.cause, ApplicationError):
                    raise StepwellError(error.cause.type or "INTERNAL", error.cause.message) from error
                how = "cancelled" if isinstance(error.cause, CancelledError) else "terminated"
                raise StepwellError(how.upper(), f'Instance "{self.id}" was {how}.') from error
        if result_type is None:
            return ended
        converter = self._link.client.data_converter.payload_converter
        try:
            return replace(ended, result=converter.from_payload(converter.to_payload(ended.result), result_type))
        except (TypeError, ValueError, RuntimeError) as error:
            raise StepwellError("INVALID_OUTPUT", f"The result does not fit {result_type}: {error}") from error

    async def wait_for(self, wanted: Callable[[Status], object]) -> Status:
        """Asks for the status until `wanted` holds or the instance has ended. Bound it with `asyncio.timeout`."""
        pause = 0.02
        while not (wanted(status := await self.status()) or status.is_closed):
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.5)
        return status

    async def next_task(self, node: str | None = None) -> Task:
        """The first open task, at `node` if that is given. Raises INSTANCE_CLOSED if the instance ends without one."""

        def task_in(status: Status) -> Task | None:
            return next((task for task in status.tasks if node in (None, task.node)), None)

        status = await self.wait_for(task_in)
        if task := task_in(status):
            return task
        why = f": {status.error.message}" if status.error else "."
        raise StepwellError("INSTANCE_CLOSED", f"The instance has ended as {status.status}{why}")

    async def _late_answer(self, name: str, argument: Mapping[str, Any], why: str) -> Answer:
        """The update was not answered. An earlier sending of it may be the very thing that ended the instance."""
        status = await self.status()
        if status.status != "terminated" and "commandId" in argument:
            # The digest keeps another command that has used the id from passing for this one.
            asked = {"commandId": argument["commandId"], "digest": f"{name} {digest_of(argument)[:16]}"}
            if (first := await self._query("command", asked)) is not None:
                return Answer.from_wire(first)
        if status.is_closed:
            code = "TASK_CLOSED" if name == "decide" else "INSTANCE_CLOSED"
            return Answer(False, code, f"The instance has ended as {status.status}.")
        if "No registered handler" in why:
            return Answer(False, "INVALID_COMMAND", f'"{name}" is not a command.')
        raise StepwellError("UNAVAILABLE", f'Instance "{self.id}" did not take the command. Send it again.')

    async def _find_tenant(self) -> str:
        if self._tenant is None:
            async with self._link.call(self.id):
                described = await self._workflow.describe()
                if "tenant" not in await described.memo() and described.root_id and described.root_id != self.id:
                    described = await self._link.client.get_workflow_handle(described.root_id).describe()
                self._tenant = str(await described.memo_value("tenant", DEFAULT_TENANT))
        return self._tenant

    async def _query(self, name: str, *args: object) -> Any:
        async with self._link.call(self.id):
            try:
                return await self._workflow.query(name, args=args)
            except WorkflowQueryFailedError as error:
                raise StepwellError("NOT_FOUND", error.message) from error


def _id_of(task: Task | str | None) -> str | None:
    return task.id if isinstance(task, Task) else task
