"""The engine's encryption of payloads, as a codec for Temporal."""

import base64
import json
import os
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec

from .errors import StepwellError

_ENCODING = b"binary/encrypted"
_SALT_BYTES = 16


class PayloadCipher(PayloadCodec):
    """The first key encrypts, and any decrypts. A payload that is not encrypted is taken as it is."""

    def __init__(self, keys: Sequence[str]) -> None:
        if isinstance(keys, str) or not keys:
            raise StepwellError("INVALID_CONFIG", "The encryption keys must be a list of at least one key.")
        self._secrets = {_derived(key, b"", "key id", 8).hex().encode(): key for key in keys}

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [self._seal(payload) for payload in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [self._open(one) if one.metadata.get("encoding") == _ENCODING else one for one in payloads]

    def _seal(self, payload: Payload) -> Payload:
        id, secret = next(iter(self._secrets.items()))
        salt = os.urandom(_SALT_BYTES)
        cipher, nonce = _cipher_and_nonce(secret, salt)
        head = json.dumps({name: base64.b64encode(value).decode() for name, value in payload.metadata.items()})
        return Payload(
            metadata={"encoding": _ENCODING, "encryption-key-id": id, "writer": b"client"},
            data=salt + cipher.encrypt(nonce, head.encode() + b"\n" + payload.data, None),
        )

    def _open(self, payload: Payload) -> Payload:
        secret = self._secrets.get(payload.metadata.get("encryption-key-id", b""))
        if secret is None:
            raise unknown_key()
        cipher, nonce = _cipher_and_nonce(secret, payload.data[:_SALT_BYTES])
        try:
            head, _, data = cipher.decrypt(nonce, payload.data[_SALT_BYTES:], None).partition(b"\n")
        except InvalidTag as error:
            raise StepwellError("DAMAGED", "An encrypted payload has been changed, and cannot be read.") from error
        return Payload(metadata={name: base64.b64decode(value) for name, value in json.loads(head).items()}, data=data)


def unknown_key() -> StepwellError:
    message = "A payload is encrypted with a key that this client does not have. Check STEPWELL_ENCRYPTION_KEY."
    return StepwellError("INVALID_CONFIG", message)


def _derived(secret: str, salt: bytes, purpose: str, length: int) -> bytes:
    return HKDF(SHA256(), length, salt, f"stepwell {purpose}".encode()).derive(secret.encode())


def _cipher_and_nonce(secret: str, salt: bytes) -> tuple[AESGCM, bytes]:
    material = _derived(secret, salt, "payload", 32 + 12)
    return AESGCM(material[:32]), material[32:]
