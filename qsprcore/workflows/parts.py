"""Streaming a table into a folder of Parquet parts, which are also the checkpoints."""

import json
import logging
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from qsprcore.engine import Cluster, Run
from qsprcore.engine.rows import uncrashed
from qsprcore.storage import Folder
from qsprcore.tables import Chunk, Table, write_csv
from qsprcore.workflows.progress import progress
from qsprcore.workflows.rows import ERROR, MoleculeWork, chunk_size, kinds_of, nothing_usable

RESULTS = "results"
ROW = "row"

log = logging.getLogger(__name__)


class Part(NamedTuple):
    rows: int
    errors: Counter[str]
    summary: Any


class PartWork(MoleculeWork):
    """A part holds `row`, the input's columns, the computed ones and `error`."""

    folder: Folder
    usual_chunk: int

    @abstractmethod
    def summarise(self, part: pa.Table) -> Any:
        """What the driver needs to know of a part. Small, since it travels."""

    @cached_property
    def units(self) -> Mapping[str, str | None]:
        return {}

    def finish(self, chunk: Chunk, rows: pa.Table, computed: pa.Table) -> Part:
        numbers = np.arange(chunk.first_row, chunk.first_row + len(rows))
        names = kept_names(rows.column_names, [ROW, *computed.column_names])
        part = pa.table(
            [pa.array(numbers), *rows.columns, *computed.columns],
            [ROW, *names, *computed.column_names],
            metadata={"qsprcore": json.dumps({"units": self.units})},
        )
        self.folder.write_parquet(_part_name(chunk.index), part)
        return self._part(part)

    def _part(self, part: pa.Table) -> Part:
        errors = kinds_of(part[ERROR].drop_null().to_pylist())
        return Part(len(part), errors, self.summarise(part))


def kept_names(input_names: list[str], ours: list[str]) -> list[str]:
    """An input column that has the name of one of ours gets the prefix `input_`."""
    taken, names = {*input_names, *ours}, []
    for name in input_names:
        if name in ours:
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        names.append(name)
    return names


def _part_name(index: int) -> str:
    return f"part-{index:08d}.parquet"


def _reread(work: PartWork, name: str) -> Part:
    return work._part(work.folder.read_parquet(name))


def _run_all(cluster: Cluster, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    with cluster.pool() as pool:
        for index, item in enumerate(items):
            pool.submit(index, function, item)
        results = dict(pool)
    return [uncrashed(results[index]) for index in range(len(items))]


def write_parts(
    action: str, work: PartWork, table: Table, run: Run, cluster: Cluster
) -> Iterator[Any]:
    """Write the parts that are missing. Yields every part's summary, and records the counts."""
    table.survey(partial(_run_all, cluster))
    size = run.record.setdefault("chunk_rows", chunk_size(table, work.usual_chunk))
    run.save()
    written = {name for name in work.folder.names() if name.startswith("part-")}
    missing = (chunk for chunk in table.chunks(size) if _part_name(chunk.index) not in written)

    def parts() -> Iterator[Part]:
        if written:
            log.info("Resuming: %s parts are already written", f"{len(written):,}")
            shared = cluster.share(work)
            with cluster.pool() as pool:
                for name in written:
                    pool.submit(name, _reread, shared, name)
                yield from (uncrashed(part) for _, part in pool)
            shared.release()
        yield from (part for _, part in cluster.map_rows(work, missing))

    rows, errors = 0, Counter[str]()
    with progress(action, "row") as update:
        for part in parts():
            rows += part.rows
            errors += part.errors
            update(rows, table.rows)
            yield part.summary
    if errors.total() == rows:
        first = next(read_parts(work.folder), None)
        raise nothing_usable(table, first[ERROR].to_pylist() if first else [])
    run.record["rows"] |= {"results": rows, "errors": errors.total()}
    run.record["errors"] = dict(sorted(errors.items()))


def read_parts(folder: Folder) -> Iterator[pa.Table]:
    return (folder.read_parquet(name) for name in folder.names() if name.startswith("part-"))


def export_csv(run_folder: Folder, destination: str) -> None:
    write_csv(read_parts(run_folder / RESULTS), destination)
