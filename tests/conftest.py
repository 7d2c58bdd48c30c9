import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import httpx
import pytest
from hypothesis import HealthCheck, settings
from serving import serving

import twigline

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def fast():
    return twigline.load("fast")


@pytest.fixture(scope="session")
def accurate():
    return twigline.load("accurate")


@pytest.fixture(scope="session", params=["fast", "accurate"])
def parser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server.url, timeout=120) as connected:
        yield connected
