"""A Dask client for each kind of profile."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dask
from distributed import Client, Security, default_client
from distributed.utils import silence_logging_cmgr

from qsprcore.engine.cluster import Cluster
from qsprcore.engine.crew import Crew
from qsprcore.engine.hosting import host_cluster
from qsprcore.engine.profiles import BatchProfile, SchedulerProfile, load_profile
from qsprcore.engine.slots import stop_idle_children
from qsprcore.engine.tls import certificate_folder, read_security
from qsprcore.errors import InputError, QsprError

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 10.0
DEFAULT_WAIT_SECONDS = SchedulerProfile.model_fields["wait_seconds"].default


@contextmanager
def open_cluster(name: str, workers: int | None) -> Iterator[Cluster]:
    profile, in_process = load_profile(name), False
    with ExitStack() as stack:
        if name == "local" and (client := _callers_client()):
            name = "your Dask client"
        elif isinstance(profile, SchedulerProfile):
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
            client = _join(profile)
            stack.callback(client.close)
            if workers:
                logger.warning("--workers has no effect on a cluster that is already running")
        else:
            in_process = not isinstance(profile, BatchProfile)
            hosted = stack.enter_context(host_cluster(profile, workers))
            with dask.config.set({"distributed.client.scheduler-info-interval": "60s"}):
                client = Client(hosted, set_as_default=False, direct_to_workers=in_process)
            stack.callback(client.close)
        crew = Crew(client, getattr(profile, "wait_seconds", DEFAULT_WAIT_SECONDS))
        if not crew.plan.slots:  # an adaptive cluster's size is known before any worker comes
            crew.wait_for_one()
        cluster = Cluster(crew, name, in_process=in_process)
        stack.callback(crew.tell, stop_idle_children)
        stack.callback(cluster.close)
        yield cluster


def _callers_client() -> Client | None:
    with suppress(ValueError):
        client = default_client()
        if client.asynchronous:
            raise QsprError("qsprcore cannot use an asynchronous Dask client. Make a plain one.")
        return client
    return None


def _join(profile: SchedulerProfile) -> Client:
    address = profile.address or _address_in(Path(str(profile.scheduler_file)).expanduser())
    security = None
    if address.startswith("tls://") or profile.tls:
        configured_in_dask = dask.config.get("distributed.comm.tls.ca-file") and not profile.tls
        security = (
            Security() if configured_in_dask else read_security(certificate_folder(profile.tls))
        )
    try:
        return Client(address, security=security, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"Cannot use the scheduler address {address}: {error}") from error
    except Exception as error:
        advice = "with these certificates" if security else "without TLS (tls://)"
        raise QsprError(
            f"Cannot connect to a scheduler at {address}: {error.__cause__ or error}\n"
            f"Is it running there, {advice}?"
        ) from error


def _address_in(scheduler_file: Path) -> str:
    """A scheduler that was started a moment ago may not have written its file yet."""
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            return json.loads(scheduler_file.read_bytes())["address"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            if time.monotonic() > deadline:
                message = f"{scheduler_file} is not a Dask scheduler file: {error}"
                raise InputError(message) from error
            time.sleep(0.2)
