"""Tools that are activities of a Python worker, under the engine's policy."""

import uuid

import pytest
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker
from wire import fits

from stepwell import Compensation, ToolCall


class Shop:
    """Each tool fails the first time that it sees a key."""

    def __init__(self):
        self.order = {"order": str(uuid.uuid4()), "amount": 12.5}
        self.keys = []
        self.refunds = []

    def attempt(self, call):
        assert fits("tool-call", call)
        assert call["args"] == self.order
        self.keys.append(call["idempotencyKey"])
        if self.keys.count(call["idempotencyKey"]) == 1:
            raise ApplicationError("The shop is busy.")
        return {"receipt": f"收据 {len(self.keys)}"}

    @activity.defn(name="Pay")
    async def pay(self, call: ToolCall) -> dict[str, str]:
        return self.attempt(call)

    @activity.defn(name="Ship")
    async def ship(self, call: ToolCall) -> dict[str, str]:
        return self.attempt(call)

    @activity.defn(name="Refund")
    async def refund(self, call: Compensation) -> None:
        assert fits("compensation", call)
        self.refunds.append((call["args"], call["result"]))


@pytest.fixture
async def shop(stepwell):
    shop = Shop()
    async with Worker(stepwell.temporal, task_queue="python", activities=[shop.pay, shop.ship, shop.refund]):
        yield shop


async def test_a_confirmed_call_is_retried_under_one_key_and_undone(stepwell, shop):
    instance = await stepwell.start("pythonPay", shop.order)
    confirmation = await instance.next_task()
    assert (confirmation.kind, confirmation.details["args"], shop.keys) == ("tool", shop.order, [])
    assert await instance.decide(confirmation, "approve", actor="ops")
    assert (await instance.next_task()).node == "review"
    assert shop.keys == [shop.keys[0]] * 2

    assert await instance.route_back("call", actor="ann")
    assert await instance.decide(await instance.next_task("call"), "approve", actor="ops")
    assert shop.refunds == [(shop.order, {"receipt": "收据 2"})]
    assert await instance.decide(await instance.next_task("review"), "approve", actor="ann")
    assert (await instance.result()).result == {"receipt": "收据 4"}
    assert shop.keys[2] == shop.keys[3] != shop.keys[0]


async def test_a_call_that_is_not_idempotent_is_repeated_only_by_a_person(stepwell, shop):
    instance = await stepwell.start("pythonShip", shop.order)
    incident = await instance.next_task()
    assert (incident.kind, incident.details["code"], len(shop.keys)) == ("incident", "TOOL_FAILED", 1)
    assert "The shop is busy." in incident.details["message"]
    assert await instance.decide(incident, "retry", actor="ops")
    assert (await instance.next_task()).node == "review"
    assert shop.keys == [shop.keys[0]] * 2


async def test_wrong_arguments_and_a_rejected_call_never_reach_the_worker(stepwell, shop):
    wrong = await stepwell.start("pythonShip", {**shop.order, "amount": -1})
    details = (await wrong.next_task()).details
    assert details["code"] == "INVALID_INPUT"
    assert "amount" in details["message"]
    rejected = await stepwell.start("pythonPay", shop.order)
    assert await rejected.decide(await rejected.next_task(), "reject", actor="ops")
    assert (await rejected.next_task()).details["code"] == "TOOL_REJECTED"
    assert shop.keys == []
