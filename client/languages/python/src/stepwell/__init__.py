"""Starts and steers Stepwell instances through Temporal."""

from .client import Stepwell
from .encryption import PayloadCipher
from .errors import StepwellError
from .instance import Instance
from .records import InstanceRow, Page, Records, Reply, TaskRow
from .shapes import (
    ActiveVisit,
    Answer,
    BackTarget,
    Compensation,
    Failure,
    InstanceWarning,
    Layers,
    Progress,
    Result,
    Status,
    StatusName,
    SyncTrouble,
    Task,
    TaskKind,
    ToolCall,
    Usage,
)
from .signing import digest_of, sign

__all__ = [
    "ActiveVisit",
    "Answer",
    "BackTarget",
    "Compensation",
    "Failure",
    "Instance",
    "InstanceRow",
    "InstanceWarning",
    "Layers",
    "Page",
    "PayloadCipher",
    "Progress",
    "Records",
    "Reply",
    "Result",
    "Status",
    "StatusName",
    "Stepwell",
    "StepwellError",
    "SyncTrouble",
    "Task",
    "TaskKind",
    "TaskRow",
    "ToolCall",
    "Usage",
    "digest_of",
    "sign",
]
