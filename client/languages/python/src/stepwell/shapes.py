"""What the engine answers, as client/languages/wire/schemas describes it. A key that a newer engine adds is ignored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, Self, TypedDict, TypeVar

from .errors import StepwellError

Value = TypeVar("Value")
Wire = Mapping[str, Any]

OpenStatus = Literal["queued", "running", "interrupted", "paused"]
StatusName = Literal[OpenStatus, "completed", "completed_with_warnings", "cancelled", "failed", "terminated"]
TaskKind = Literal["human", "tool", "incident", "conflict", "budget"]


@dataclass(frozen=True)
class Answer:
    """True if the command was accepted. A refusal has `code` and `message`, and has changed nothing."""

    ok: bool
    code: str | None = None
    message: str | None = None
    reply: str | None = None
    """What a conversation said to a message."""
    task: str | None = None
    """The task that a conversation now waits for."""

    def __bool__(self) -> bool:
        return self.ok

    def raise_if_refused(self) -> Self:
        if not self.ok:
            raise StepwellError(self.code or "INTERNAL", self.message or "")
        return self

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        return cls(wire["ok"], wire.get("code"), wire.get("message"), wire.get("reply"), wire.get("task"))


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        return cls(wire["calls"], wire["inputTokens"], wire["cachedTokens"], wire["outputTokens"], wire["cost"])


@dataclass(frozen=True)
class InstanceWarning:
    code: str
    message: str
    node: str | None

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        return cls(wire["code"], wire["message"], wire.get("node"))


@dataclass(frozen=True)
class Task:
    """Something that waits for a person. `node` is None for an incident that concerns the whole instance."""

    id: str
    kind: TaskKind
    node: str | None
    assignees: list[str]
    decisions: list[str]
    details: dict[str, Any]

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        return cls(wire["id"], wire["kind"], wire["node"], wire["assignees"], wire["decisions"], wire["details"])


@dataclass(frozen=True)
class ActiveVisit:
    node: str
    visit: int
    branch: str


@dataclass(frozen=True)
class BackTarget:
    node: str
    visit: int


@dataclass(frozen=True)
class Progress:
    """Where the items of a `forEach` stand."""

    pending: int
    running: int
    completed: int
    blocked: int


@dataclass(frozen=True)
class Failure:
    code: str
    message: str


@dataclass(frozen=True)
class SyncTrouble:
    """Records cannot be stored just now."""

    error: str
    waiting_events: int


@dataclass(frozen=True)
class Status:
    status: StatusName
    process: str
    version: int | None
    """None until the definition has been loaded."""
    active: list[ActiveVisit]
    tasks: list[Task]
    """Its own, and some of its descendants'."""
    back_targets: list[BackTarget]
    usage: Usage
    warnings: list[InstanceWarning]
    task_total: int | None = None
    """Given when descendants have more tasks than are listed."""
    progress: dict[str, Progress] | None = None
    error: Failure | None = None
    sync: SyncTrouble | None = None
    key: str | None = None
    title: str | None = None
    index: dict[str, Any] | None = None

    @property
    def is_closed(self) -> bool:
        return self.status in ("completed", "completed_with_warnings", "cancelled", "failed", "terminated")

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        progress, error, sync = wire.get("progress"), wire.get("error"), wire.get("sync")
        return cls(
            status=wire["status"],
            process=wire["process"],
            version=wire["version"],
            active=[ActiveVisit(one["node"], one["visit"], one["branch"]) for one in wire["active"]],
            tasks=[Task.from_wire(one) for one in wire["tasks"]],
            back_targets=[BackTarget(one["node"], one["visit"]) for one in wire["backTargets"]],
            usage=Usage.from_wire(wire["usage"]),
            warnings=[InstanceWarning.from_wire(one) for one in wire["warnings"]],
            task_total=wire.get("taskTotal"),
            progress=progress
            and {
                node: Progress(one["pending"], one["running"], one["completed"], one["blocked"])
                for node, one in progress.items()
            },
            error=error and Failure(error["code"], error["message"]),
            sync=sync and SyncTrouble(sync["error"], sync["waitingEvents"]),
            key=wire.get("key"),
            title=wire.get("title"),
            index=wire.get("index"),
        )


@dataclass(frozen=True)
class Layers:
    """The six layers of the context. `input` and `vars` are the PROCESS layer."""

    system: str
    input: Any
    vars: dict[str, Any]
    knowledge: list[dict[str, Any]]
    history: list[dict[str, Any]]
    working: dict[str, Any]
    ephemeral: dict[str, Any]

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        input, vars = wire["PROCESS"]["input"], wire["PROCESS"]["vars"]
        return cls(wire["SYSTEM"], input, vars, wire["KNOWLEDGE"], wire["HISTORY"], wire["WORKING"], wire["EPHEMERAL"])


@dataclass(frozen=True)
class Result(Generic[Value]):
    status: Literal["completed", "completed_with_warnings"]
    result: Value
    warnings: list[InstanceWarning]
    usage: Usage

    @classmethod
    def from_wire(cls, wire: Wire) -> Self:
        warnings = [InstanceWarning.from_wire(one) for one in wire["warnings"]]
        return cls(wire["status"], wire["result"], warnings, Usage.from_wire(wire["usage"]))


class ToolCall(TypedDict):
    """The argument of an activity that is a tool. The key is the same for every attempt at one call."""

    args: Any
    idempotencyKey: str


class Compensation(ToolCall):
    """The argument of an activity that undoes a call. `result` is what that call gave."""

    result: Any
