import asyncio
import json
import os
import re
import socket
import time
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

import pytest
from wire import vectors

from stepwell import Answer, Stepwell, StepwellError, sign

# The engine refuses numbers from 2^53 to 10^21, which two of the vectors have.
HARD_VALUES = [json.loads(one["json"]) for one in vectors("digests") if not re.search(r"e\+?20", one["json"])]


@dataclass
class Form:
    limit: float


@dataclass
class Outcome:
    rounds: int
    data: Form


def fails_with(code, words=""):
    return pytest.raises(StepwellError, match=f"^{code}: .*{words}")


@pytest.fixture(params=["guarded", "plain"])
async def either(request, stepwell):
    if request.param == "guarded":
        return stepwell
    plain = await Stepwell.connect(namespace=os.environ["INTEROP_PLAIN_NAMESPACE"], encryption_keys=[])
    return Stepwell(plain.temporal)


async def test_an_instance_is_sent_back_and_then_approved(either):
    instance = await either.start("review", {"request": "12 台电脑"}, actor="eve")
    first = await instance.next_task("review")
    status, layers = await instance.status(), await instance.context()
    assert (status.status, status.version, status.usage.calls) == ("interrupted", 1, 1)
    assert (first.kind, first.assignees, first.decisions) == ("human", ["role:finance"], ["approve", "reject"])
    assert (layers.input, layers.system) == ({"request": "12 台电脑"}, "You review requests.")
    assert await instance.context("main") == layers
    with fails_with("NOT_FOUND", "No branch"):
        await instance.context("legal")

    refusal = await instance.decide(first, "approve", actor="eve")
    assert not refusal
    with fails_with("FORBIDDEN", "eve may not"):
        refusal.raise_if_refused()
    assert await instance.route_back("draft", actor="ann", task=first, comment="Again.", then="return")
    second = await instance.next_task("review")
    assert await instance.route_back((await instance.status()).back_targets[0].visit, actor="ops", force=True)
    assert (await instance.decide(second, "approve", actor="ann")).code == "TASK_CLOSED"

    last = await instance.next_task()
    assert await instance.answer("c1") is None
    assert await instance.decide(last, "approve", actor="ann", data=Form(1e21), command_id="c1")
    assert (await instance.result(Outcome)).result == Outcome(3, Form(1e21))
    with fails_with("INVALID_OUTPUT"):
        await instance.result(Form)

    assert await instance.decide(last, "approve", actor="ann", data=Form(1e21), command_id="c1")
    assert (await instance.decide(last, "approve", actor="ann")).code == "TASK_CLOSED"
    assert (await instance.send("pause", {"actor": "ops"})).code == "INSTANCE_CLOSED"
    assert (await instance.cancel()).code == "INSTANCE_CLOSED"


async def test_the_engine_takes_signatures_over_the_hard_values(stepwell):
    instance = await stepwell.start("review", HARD_VALUES)
    assert await instance.decide(await instance.next_task(), "approve", actor="ann", data={"all": HARD_VALUES})


async def test_a_start_from_typescript_can_be_repeated_but_not_changed(stepwell):
    options = {"id": "from-typescript", "actor": "王芳", "tenant": "acme"}
    assert (await (await stepwell.start("review", HARD_VALUES, **options)).next_task()).node == "review"
    with fails_with("ALREADY_EXISTS"):
        await stepwell.start("review", HARD_VALUES[1:], **options)


async def test_without_the_key_only_a_given_signature_is_taken(stepwell):
    keyless = Stepwell(stepwell.temporal)
    with fails_with("FORBIDDEN", "must be signed"):
        await (await keyless.start("review")).result()
    id = (await stepwell.start("review")).id
    pause = {"actor": "ops"}
    assert (await keyless.instance(id).send("pause", pause)).code == "FORBIDDEN"
    key = os.environ["STEPWELL_SIGNING_KEY"].split(",")[0].strip()
    signature = sign(key, tenant="default", id=id, action="pause", argument=pause, expiry=int(time.time()) + 600)
    assert await keyless.instance(id).send("pause", {**pause, "signature": signature})
    assert (await keyless.instance(id).status()).status == "paused"


async def test_a_descendants_task_goes_to_its_owner_under_the_roots_tenant(stepwell):
    root = stepwell.instance((await stepwell.start("parent", tenant="acme")).id)
    task = await root.next_task("review")
    child = stepwell.instance(task.id.partition("@")[2])
    assert await child.send("reassign", {"actor": "ops", "task": task.id, "to": "eve", "mode": "add"})
    assert await root.send("reassign", {"actor": "ops", "task": task.id, "to": "eve", "mode": "remove"})
    assert await root.decide(task, "approve", actor="ann", data={}, command_id="c1")
    assert (await root.result()).result == {"rounds": 1, "data": {}}
    assert (await child.answer("c1"), await root.answer("c1")) == (Answer(True), None)


async def test_the_engine_refuses_the_invalid_commands(stepwell):
    instance = await stepwell.start("review")
    for vector in vectors("shapes", valid=False):
        folder, _, name = vector["schema"].partition("/")
        if folder == "commands":
            assert (await instance.send(name, vector["value"])).code == "INVALID_COMMAND", vector["name"]
    assert (await instance.send("route_back", {"actor": "ops"})).code == "INVALID_COMMAND"


async def test_each_end_has_its_code(stepwell):
    refused, cancelled, terminated = [await stepwell.start("review") for _ in range(3)]
    assert await refused.decide(await refused.next_task(), "reject", actor="ann", data={})
    with fails_with("REFUSED"):
        await refused.result()
    assert (await refused.status()).error.code == "REFUSED"
    with fails_with("INSTANCE_CLOSED", "failed"):
        await refused.next_task()

    assert await cancelled.cancel()
    with fails_with("CANCELLED"):
        await cancelled.result()

    await terminated.next_task()
    await stepwell.temporal.get_workflow_handle(terminated.id).terminate()
    with fails_with("TERMINATED"):
        await terminated.result()
    status = await terminated.status()
    assert (status.status, status.tasks, status.process) == ("terminated", [], "review")

    with fails_with("UNKNOWN_PROCESS", 'Did you mean "review"'):
        await (await stepwell.start("reveiw")).result()


async def test_bad_input_and_bad_settings_are_named(stepwell):
    for input, words in [({"id": 2**53}, "input.id is beyond"), ([float("nan")], "finite"), (Decimal(1), "not JSON")]:
        with fails_with("INVALID_INPUT", words):
            await stepwell.start("review", input)
    with fails_with("TOO_LARGE"):
        await stepwell.start("review", "x" * 3_000_000)
    nobody = stepwell.instance("nobody", tenant="default")
    for call in (nobody.status, nobody.result, nobody.cancel, lambda: nobody.send("pause", {"actor": "ops"})):
        with fails_with("NOT_FOUND", '"nobody"'):
            await call()
    with fails_with("UNAVAILABLE", 'no namespace "nowhere"'):
        await (await Stepwell.connect(namespace="nowhere")).start("review")
    for keys in ([], ["another key"]):
        with fails_with("INVALID_CONFIG", "STEPWELL_ENCRYPTION_KEY"):
            await (await Stepwell.connect(encryption_keys=keys)).instance("from-typescript").status()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with fails_with("UNAVAILABLE", "cannot be reached"):
            await Stepwell.connect(f"127.0.0.1:{deaf.getsockname()[1]}")


async def test_without_workers_a_call_gives_up_and_can_be_cancelled(stepwell):
    idle = await Stepwell.connect(namespace=os.environ["INTEROP_IDLE_NAMESPACE"])
    patient = await idle.start("review")
    hasty = Stepwell(idle.temporal, call_timeout=timedelta(seconds=0.5)).instance(patient.id)
    for call in (hasty.status, lambda: hasty.send("pause", {"actor": "ops"})):
        with fails_with("UNAVAILABLE", "Are workers running"):
            await call()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(patient.send("pause", {"actor": "ops"}), 0.2)
