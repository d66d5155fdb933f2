"""From the name of a cluster to a connection."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from qsprcore.engine.cluster import Cluster
from qsprcore.engine.signals import unwind_on_termination
from qsprcore.errors import InputError, QsprError


@contextmanager
def connect(cluster: str = "local", workers: int | None = None) -> Iterator[Cluster]:
    """Start or join a cluster, and leave nothing of ours running afterwards."""
    from distributed import Client, default_client

    from qsprcore.engine.crew import Crew
    from qsprcore.engine.local import local_cluster
    from qsprcore.engine.machine import usable_gpus, usable_slots
    from qsprcore.engine.slots import stop_idle_children

    if workers is not None and workers < 1:
        raise InputError(f"--workers is {workers}, but must be 1 or more.")
    with unwind_on_termination(), ExitStack() as stack:
        client, own = None, False
        if cluster == "local":
            with suppress(ValueError):
                client = default_client()
            if client is None:
                own = True
                started = stack.enter_context(
                    local_cluster(workers or usable_slots(), usable_gpus())
                )
                client = Client(started, set_as_default=False)
                stack.callback(client.close)
        else:
            client = Client(cluster, set_as_default=False)
            stack.callback(client.close)
        crew = Crew(client, 600)
        crew.wait_for_one()
        connected = Cluster(crew, f"{cluster}, {crew.slots} slots", in_process=own)
        if not own:
            stack.callback(client.run, stop_idle_children)
        stack.callback(connected.close)
        yield connected
