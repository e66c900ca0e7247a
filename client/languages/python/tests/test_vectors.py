import base64
import json
import re
from dataclasses import fields, is_dataclass
from typing import get_args

import pytest
from temporalio.api.common.v1 import Payload
from wire import fits, for_each, schema, vectors

from stepwell import Answer, Layers, PayloadCipher, Result, Status, StatusName, StepwellError, TaskKind, digest_of, sign
from stepwell.instance import owner_of

READERS = {"answer": Answer, "status": Status, "result": Result}


def assert_holds(read, wire):
    """Every key on the wire is an attribute, in snake case, and every other attribute is None."""
    if is_dataclass(read):
        named = {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in wire.items() if key != "newer"}
        assert named.keys() <= {field.name for field in fields(read)}
        for field in fields(read):
            assert_holds(getattr(read, field.name), named.get(field.name))
    elif isinstance(read, list):
        for pair in zip(read, wire, strict=True):
            assert_holds(*pair)
    elif isinstance(read, dict):
        assert read.keys() == wire.keys()
        for key in read:
            assert_holds(read[key], wire[key])
    else:
        assert read == wire


@for_each("shapes")
def test_the_schemas_judge_alike_in_python(vector):
    assert fits(vector["schema"], vector["value"]) == vector["valid"]


@pytest.mark.parametrize("name", READERS)
def test_nothing_that_the_engine_answers_is_lost(name):
    for vector in vectors("shapes", schema=name, valid=True):
        assert_holds(READERS[name].from_wire(vector["value"]), vector["value"])


@for_each("shapes", schema="context", valid=True)
def test_the_layers_are_read(vector):
    wire = {name.lower(): layer for name, layer in vector["value"].items()}
    process = wire.pop("process")
    assert_holds(Layers.from_wire(vector["value"]), wire | process)


def test_the_names_are_those_of_the_schemas():
    status = schema("status")["properties"]
    assert list(get_args(StatusName)) == status["status"]["enum"]
    assert list(get_args(TaskKind)) == status["tasks"]["items"]["properties"]["kind"]["enum"]


@for_each("digests")
def test_digest(vector):
    assert digest_of(json.loads(vector["json"])) == vector["digest"]


@for_each("unsendable")
def test_what_would_arrive_changed_is_refused_by_its_place(vector):
    with pytest.raises(StepwellError, match=f"^INVALID_INPUT: {re.escape(vector['at'])} "):
        digest_of(json.loads(vector["json"]))


@for_each("signatures")
def test_signature(vector):
    claim = {name: vector[name] for name in ("tenant", "id", "action", "argument", "expiry")}
    assert sign(vector["key"], **claim) == vector["signature"]


@for_each("owners")
def test_owner(vector):
    assert owner_of(vector["task"]) == vector["owner"]


@for_each("encryption")
async def test_decryption(vector):
    metadata = {"encoding": b"binary/encrypted", "encryption-key-id": vector["keyId"].encode()}
    sealed = base64.b64decode(vector["sealed"])
    plain = [Payload(metadata={"encoding": vector["encoding"].encode()}, data=vector["text"].encode())]
    cipher = PayloadCipher(["a newer key", vector["key"]])
    assert await cipher.decode([Payload(metadata=metadata, data=sealed)]) == plain
    assert await cipher.decode(plain) == plain
    with pytest.raises(StepwellError, match=r"^INVALID_CONFIG"):
        await PayloadCipher([vector["key"]]).decode(await cipher.encode(plain))
    for damaged in (sealed[:-1], b""):
        with pytest.raises(StepwellError, match=r"^DAMAGED"):
            await cipher.decode([Payload(metadata=metadata, data=damaged)])
