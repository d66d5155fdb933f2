import os

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QSPR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def mirror():
    if not os.environ.get("QSPR_MIRROR"):
        pytest.skip("needs the downloaded data sets: set QSPR_MIRROR to a folder that has them")
    return os.environ["QSPR_MIRROR"]
