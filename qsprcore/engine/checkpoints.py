"""Finished pieces of work that outlive the driver."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from qsprcore.storage import Folder


class Checkpoints(Mapping[str, Any]):
    """JSON values by key. An update is a single durable write.

    Values are handed back as JSON gives them (a tuple as a list), resumed or not.
    """

    def __init__(self, folder: Folder, before_write: Callable[[], None]) -> None:
        self._folder = folder
        self._before_write = before_write
        self._values: dict[str, Any] = {}
        names = [name for name in folder.names() if not name.startswith(".")]
        self._writes = len(names)
        paths = [f"{folder.path}/{name}" for name in names]
        starts = [None] * len(paths)
        for content in folder.fs.cat_ranges(paths, starts, starts, on_error="raise"):
            self._values.update(json.loads(content))

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def update(self, values: Mapping[str, Any]) -> None:
        if not values:
            return
        self._before_write()
        content = json.dumps(dict(values))
        self._folder.write(f"{self._writes:09d}.json", content.encode())
        self._writes += 1
        self._values.update(json.loads(content))
