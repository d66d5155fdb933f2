"""Models published under a name, in numbered versions.

`NAME/3/` is a model folder with a `version.json`, which is written last. The newest accepted
version is in use, unless `NAME/rollback.json` was written after it. So publishing is one write.
"""

import hashlib
import os
import re
from dataclasses import dataclass
from typing import Any

from platformdirs import user_data_path

from qsprcore.errors import InputError, unknown
from qsprcore.storage import Folder

FORMAT_VERSION = 1
ROLLBACK, VERSION = "rollback.json", "version.json"
HELD_OUT_ONE_IN = 10

_REFERENCE = re.compile(r"(\w[\w.-]*)(?:@(\d+))?")


def is_held_out(skeleton: str) -> bool:
    """Whether a structure is in the permanent hold-out, which no published model trains on."""
    return int.from_bytes(hashlib.sha256(skeleton.encode()).digest()[:8]) % HELD_OUT_ONE_IN == 0


def registry_folder() -> Folder:
    return Folder(os.environ.get("QSPR_MODELS") or user_data_path("qsprcore") / "models")


def published_names() -> list[str]:
    return [name for name in registry_folder().names() if Published(name).current()]


@dataclass(frozen=True)
class Published:
    name: str

    @classmethod
    def existing(cls, name: str) -> "Published":
        if name not in published_names():
            raise unknown("published model", name, published_names())
        return cls(name)

    @property
    def folder(self) -> Folder:
        return registry_folder() / self.name

    def versions(self) -> dict[int, dict[str, Any]]:
        """Each complete version's record, oldest first."""
        numbers = sorted(int(name) for name in self.folder.names() if name.isdecimal())
        folders = {number: self.folder / str(number) for number in numbers}
        return {
            n: folder.read_json(VERSION) for n, folder in folders.items() if folder.has(VERSION)
        }

    def current(self) -> int | None:
        newest = max((n for n, r in self.versions().items() if r["accepted"]), default=None)
        if newest and self.folder.has(ROLLBACK):
            rollback = self.folder.read_json(ROLLBACK)
            return rollback["version"] if newest <= rollback["newest"] else newest
        return newest

    def model_folder(self, version: int | None = None) -> Folder:
        version = self.current() if version is None else version
        if version not in self.versions():
            raise unknown(f"version of {self.name}", str(version), map(str, self.versions()))
        return self.folder / str(version)

    def add(self, model: Folder, record: dict[str, Any]) -> int:
        """Copy a model in as the next version. If it is `accepted`, it is then in use."""
        number = max(self.versions(), default=0) + 1
        target = self.folder / str(number)
        for name in model.names():
            target.write(name, model.read(name))
        target.write_json(VERSION, {"format_version": FORMAT_VERSION, **record})
        return number

    def roll_back(self, to: int | None = None) -> int:
        """Use version `to`, or else the last one before the current that was ever accepted."""
        if to is None:
            current = self.current() or 0
            earlier = [n for n, r in self.versions().items() if n < current and r["accepted"]]
            if not earlier:
                raise InputError(f"{self.name} has no accepted version before {current}.")
            to = earlier[-1]
        self.model_folder(to)
        record = {"format_version": FORMAT_VERSION, "version": to, "newest": max(self.versions())}
        self.folder.write_json(ROLLBACK, record)
        return to


def locate_model(reference: str) -> Folder:
    """The folder of a path, a URL, `NAME` or `NAME@3`. An existing folder wins over a name."""
    found = _REFERENCE.fullmatch(reference)
    if found is None or Folder(reference).names():
        return Folder(reference)
    name, version = found.groups()
    if name not in published_names():
        raise unknown("run folder or published model", reference, published_names())
    return Published(name).model_folder(int(version) if version else None)
