"""Shared values wait on the scheduler, where a worker fetches them when it first needs them.

As dependencies of tasks they would die with a worker, and draw every task to the few workers
that already hold them.
"""

import threading
from contextlib import suppress
from typing import Any

from distributed import Client, Scheduler, SchedulerPlugin, Worker
from distributed.protocol import to_serialize
from distributed.utils import sync

from qsprcore.engine.calls import Label, Parcel, surplus
from qsprcore.engine.crew import TELL_SECONDS, Crew

PIECE_BYTES = 16 * 2**20

_fetched: dict[str, Parcel] = {}
_fetching = threading.Lock()


class Depot(SchedulerPlugin):
    """Keeps each driver's parcels until it releases them or goes away."""

    name = "qsprcore-depot"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.pieces: dict[str, dict[int, bytes]] = {}
        self.owners: dict[str, str] = {}
        scheduler.handlers.update(parcel_put=self.put, parcel_get=self.get, parcel_drop=self.drop)

    def put(self, owner: str, key: str, offset: int, piece: bytes) -> None:
        self.owners[key] = owner
        self.pieces.setdefault(key, {})[offset] = piece

    def get(self, key: str, offset: int) -> dict[str, Any]:
        piece = self.pieces.get(key, {}).get(offset)
        return {"piece": to_serialize(piece)}

    def drop(self, key: str) -> None:
        self.owners.pop(key, None)
        self.pieces.pop(key, None)

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        for key in [key for key, owner in self.owners.items() if owner == client]:
            self.drop(key)


def deposit(client: Client, parcel: Parcel) -> None:
    client.register_plugin(Depot())
    for offset in range(0, parcel.label.size, PIECE_BYTES):
        piece = to_serialize(parcel.read(offset, PIECE_BYTES))
        put = client.scheduler.parcel_put
        client.sync(put, owner=client.id, key=parcel.label.key, offset=offset, piece=piece)


def withdraw(crew: Crew, key: str) -> None:
    if not crew.is_connected:
        return
    with suppress(OSError):  # the scheduler is gone, and the parcel with it
        crew.client.sync(crew.client.scheduler.parcel_drop, key=key, callback_timeout=TELL_SECONDS)
    crew.tell(_forget, key)


def _forget(key: str) -> None:
    _fetched.pop(key, None)


def fetch(worker: Worker, labels: tuple[Label, ...]) -> list[Parcel]:
    """Bring parcels into the worker's process. They stay at least while the list is held."""

    def piece(key: str, offset: int) -> bytes:
        reply = sync(worker.loop, worker.scheduler.parcel_get, key=key, offset=offset)
        if reply["piece"] is None:
            raise RuntimeError("A task needs a shared value that was released.")
        return reply["piece"]

    parcels = []
    with _fetching:
        for label in labels:
            parcel = _fetched.pop(label.key, None)
            if parcel is None and (own := Parcel.here.get(label.key)):
                parcels.append(own)  # the driver is this process, or a running task holds it
                continue
            offsets = range(0, label.size, PIECE_BYTES)
            parcel = parcel or Parcel(label, ((at, piece(label.key, at)) for at in offsets))
            parcels.append(_fetched.setdefault(label.key, parcel))
        for label in surplus([parcel.label for parcel in list(_fetched.values())], len(labels)):
            _forget(label.key)
    return parcels
