import os

import pytest

from stepwell import Stepwell


@pytest.fixture
async def stepwell():
    """On an engine that wants signatures and encrypts payloads."""
    if "INTEROP_PLAIN_NAMESPACE" not in os.environ:
        pytest.skip("It needs the engines that `npm run test:interop` starts.")
    return await Stepwell.connect()
