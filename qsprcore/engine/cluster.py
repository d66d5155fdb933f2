"""What a workflow sees of a cluster. Dask is imported only once there is one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from qsprcore.engine.calls import Parcel, Shared
from qsprcore.engine.rows import Chunk, RowTask, RowWork, uncrashed
from qsprcore.engine.signals import unwind_on_termination
from qsprcore.errors import InputError
from qsprcore.storage import Folder

if TYPE_CHECKING:
    from qsprcore.engine.crew import Crew
    from qsprcore.engine.pool import Pool

C = TypeVar("C", bound=Chunk)


class Cluster:
    """Made by `connect`. A slot runs one task at a time, in a process of its own, on one core."""

    def __init__(self, crew: "Crew", name: str, *, in_process: bool = False) -> None:
        self._name = name
        self._crew = crew
        self._in_process = in_process
        self._parcels: dict[str, Parcel] = {}

    @property
    def description(self) -> str:
        bound = "up to " if self._crew.plan.slots else ""
        gpus = f" and {self.gpu_slots} GPU{'s' * (self.gpu_slots > 1)}" if self.gpu_slots else ""
        return f"{self._name}, {bound}{self.slots} slot{'s' * (self.slots != 1)}{gpus}"

    @property
    def slots(self) -> int:
        """How many tasks run at once; on an adaptive cluster, the most that can."""
        return self._crew.slots

    @property
    def gpu_slots(self) -> int:
        return self._crew.gpu_slots

    def share(self, value: Any) -> Shared:
        """Send a large value to each worker once, to be an argument of many tasks."""
        from qsprcore.engine.depot import deposit

        parcel = Parcel.of(value)
        self._parcels[parcel.label.key] = parcel
        if not self._in_process:
            deposit(self._crew.client, parcel)
        return Shared(parcel.label, self._release)

    def pool(self) -> "Pool":
        from qsprcore.engine.pool import Pool

        return Pool(self._crew)

    def map_rows(self, work: RowWork, chunks: Iterable[C]) -> Iterator[tuple[C, Any]]:
        """Each chunk with what `work.finish` returned for it, in finishing order.

        Chunks are drawn only as fast as they are done. A row that crashes its process, raises or
        exceeds `work.seconds` gets `work.failed`, and its neighbours are computed as usual.
        """
        shared, remaining = self.share(work), iter(chunks)

        def refill() -> None:
            for chunk in islice(remaining, max(0, pool.room())):
                pool.add(chunk, RowTask.of(shared.label, chunk))

        with self.pool() as pool:
            refill()
            for chunk, result in pool:
                yield chunk, uncrashed(result)
                refill()
        shared.release()

    def check(self, reads: Iterable[str] = (), writes: Folder | None = None) -> None:
        """Make sure that workers are there, have the driver's versions and see the same files."""
        if not self._in_process:
            from qsprcore.engine.checks import check_workers

            check_workers(self._crew, list(reads), writes)

    def close(self) -> None:
        for key in list(self._parcels):
            self._release(key)

    def _release(self, key: str) -> None:
        from qsprcore.engine.depot import withdraw

        if self._parcels.pop(key, None) and not self._in_process:
            withdraw(self._crew, key)


@contextmanager
def connect(cluster: str = "local", workers: int | None = None) -> Iterator[Cluster]:
    """Start or join a cluster, and leave nothing of ours running afterwards.

    Parameters
    ----------
    cluster
        A profile's name or file, a scheduler's address, or a scheduler file. With ``"local"``,
        the caller's own Dask client is used if there is one, and left open.
    workers
        The number of slots to start; by default what the profile or the machine gives.
    """
    from qsprcore.engine.clients import open_cluster

    if workers is not None and workers < 1:
        raise InputError(f"--workers is {workers}, but must be 1 or more.")
    with unwind_on_termination(), open_cluster(str(cluster), workers) as connected:
        yield connected
