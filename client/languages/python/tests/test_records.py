import asyncio

import pytest

from stepwell import Records, StepwellError


async def until_listed(read):
    async with asyncio.timeout(60):
        while not (page := await read()).items:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    return page.items


@pytest.mark.usefixtures("stepwell")
async def test_an_instance_is_messaged_and_found_by_its_key():
    records = Records()
    assert await records.message("claim", "python&1", "paid", {"amount": 12.5}, actor="bank", command_id="p1")
    refused = await records.message("claim", "python&1", "nonsense", actor="bank")
    assert refused.code == "INVALID_COMMAND"

    [row] = await until_listed(lambda: records.instances(q="python 追尾", where="amount > 12", from_="2020-01-01"))
    assert (row.key, row.title, row.index) == ("python&1", "Claim python&1", {"amount": 12.5})
    [closed] = (await records.tasks("closed", q="python", decided_by="ann")).items
    assert (closed.instance, closed.reply.decision, closed.reply.comment) == (row.id, "approve", "Fine")
    with pytest.raises(StepwellError, match=r"^INVALID_INPUT: where"):
        await records.instances(where="amount")
