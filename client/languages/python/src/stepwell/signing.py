"""Signatures over starts and commands. Arguments here are plain JSON, with the keys that they have on the wire."""

import hashlib
import hmac
import math
import re
from collections.abc import Mapping
from typing import Any

import rfc8785

from .errors import StepwellError

_SAFE_INTEGER = 2**53 - 1
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def digest_of(argument: Mapping[str, Any]) -> str:
    """The SHA-256 of its RFC 8785 text, without its signature and its own null keys."""
    covered = {key: value for key, value in argument.items() if value is not None and key != "signature"}
    check_sendable(covered)
    return hashlib.sha256(rfc8785.dumps(covered)).hexdigest()


def sign(key: str, *, tenant: str, id: str, action: str, argument: Mapping[str, Any], expiry: int) -> str:
    """`action` is a command's name, or "start". `expiry` is in epoch seconds."""
    signed = rfc8785.dumps([tenant, id, action, digest_of(argument), expiry])
    return f"v1.{expiry}.{hmac.new(key.encode(), signed, hashlib.sha256).hexdigest()}"


def check_sendable(value: object, path: str = "") -> None:
    """Refuses what would not arrive as it was meant: the engine reads every number as a double."""
    problem = None
    if isinstance(value, Mapping):
        for key, child in value.items():
            check_sendable(key, path)
            check_sendable(child, f"{path}.{key}" if path else key)
    elif isinstance(value, list | tuple):
        for at, child in enumerate(value):
            check_sendable(child, f"{path}[{at}]")
    elif isinstance(value, int) and abs(value) > _SAFE_INTEGER:
        problem = "is beyond 2^53 - 1, where the engine would round it. Send it as a string"
    elif isinstance(value, float) and not math.isfinite(value):
        problem = "is not a finite number"
    elif isinstance(value, str) and _SURROGATE.search(value):
        problem = "holds half of a surrogate pair"
    if problem:
        raise StepwellError("INVALID_INPUT", f"{path or 'The argument'} {problem}.")
