"""Tests run on every device that they find; LINRAIL_TEST_DEVICE narrows that."""

import os

import linrail
import pytest

# scanpy's kernels take far longer to compile than to interpret on these sizes.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")


def _require(device):
    if os.environ.get("LINRAIL_TEST_DEVICE", device) != device:
        pytest.skip(f"LINRAIL_TEST_DEVICE leaves out {device}")
    try:
        linrail.device_info(device)
    except linrail.DeviceUnavailableError as error:
        if os.environ.get("LINRAIL_REQUIRE_CUDA") == "1":
            raise
        pytest.skip(str(error))
    return device


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    return _require(request.param)


@pytest.fixture(scope="session")
def gpu():
    return _require("cuda")
