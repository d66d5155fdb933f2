"""Clusters, isolated tasks and resumable runs. Knows Dask and fsspec, but no chemistry.

`distributed` is imported by `connect`, not by this package.
"""

from qsprcore.engine.calls import Crashed, Shared
from qsprcore.engine.checkpoints import Checkpoints
from qsprcore.engine.cluster import Cluster, connect
from qsprcore.engine.rows import Chunk, RowWork
from qsprcore.engine.runs import Interrupted, Run, open_run, read_record

__all__ = [
    "Checkpoints",
    "Chunk",
    "Cluster",
    "Crashed",
    "Interrupted",
    "RowWork",
    "Run",
    "Shared",
    "connect",
    "open_run",
    "read_record",
]
