"""Job files: TOML, bundled or the user's own, with `--set` overrides."""

import glob
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qsprcore.errors import InputError, look_up
from qsprcore.jobs.schema import PLACEMENT, Embed, Featurize, Job, Screen, Section, Train, make_job
from qsprcore.paths import bundled

SECTIONS: dict[str, type[Section]] = {
    "train": Train,
    "screen": Screen,
    "featurize": Featurize,
    "embed": Embed,
}
PATH_KEYS = {"data", "test", "library", "corpus", "models", "cluster"}


def bundled_jobs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("jobs").glob("*.toml"))}


def read_job(job: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Job:
    """The job in a file, or the bundled one of that name.

    A key of `overrides` is dotted, as `train.folds`. The section may be left out.
    """
    path = Path(job)
    if not path.is_file():
        path = look_up("job file or bundled job", str(job), bundled_jobs())
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return job_with(_beside(path.parent, values), overrides or {})


def job_with(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> Job:
    changed = _copied(values)
    for key, value in overrides.items():
        _set(changed, key.split("."), value)
    return make_job(changed)


def _copied(value: Any) -> Any:
    """The tables only: a data frame among the values is not copied."""
    return {key: _copied(v) for key, v in value.items()} if isinstance(value, Mapping) else value


def job_of(section: str, options: Mapping[str, Any]) -> Job:
    """A job of one section, from flags or keywords. One that is None keeps its default."""
    given = {key: value for key, value in options.items() if value is not None}
    placement = {key: given.pop(key) for key in PLACEMENT if key in given}
    return make_job({section: given, **placement})


def _beside(folder: Path, value: Any, key: str = "") -> Any:
    """A path in a job file starts from the file's folder, if it exists there."""
    if isinstance(value, dict):
        return {inner: _beside(folder, item, inner) for inner, item in value.items()}
    if isinstance(value, list):
        return [_beside(folder, item, key) for item in value]
    if key not in PATH_KEYS or not isinstance(value, str) or not value:
        return value
    is_there = (folder / value).exists() or glob.glob(value, root_dir=folder)  # noqa: PTH207
    return str(folder.resolve() / value) if is_there else value


def _set(values: dict[str, Any], path: list[str], value: Any) -> None:
    if path[0] in values.get("subruns", {}):
        path = ["subruns", *path]
    elif path[0] not in Job.model_fields:
        used = {"train" if name == "subruns" else name for name in values}
        present = [name for name in SECTIONS if name in used]
        owners = [name for name in present if path[0] in SECTIONS[name].model_fields]
        if len(owners) > 1:
            choices = " or ".join(f"{owner}.{path[0]}" for owner in owners)
            raise InputError(f"{path[0]} is ambiguous in this job: set {choices}.")
        path = [*(owners or present)[:1], *path]
    targets = [(values, path)]
    if path[0] == "train" and path[1:]:  # an override must also win over the sub-runs' own values
        targets += [(own, path[1:]) for own in values.get("subruns", {}).values() if path[1] in own]
    for table, (*parents, last) in targets:
        for parent in parents:
            table = table.setdefault(parent, {})
            if not isinstance(table, dict):
                raise InputError(f"Cannot set {'.'.join(path)}: {parent} is not a table.")
        table[last] = value
