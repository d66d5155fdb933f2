"""Cluster profiles: the TOML files in ``cluster/``, or a user's own."""

import math
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ByteSize,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from qsprcore.errors import InputError, look_up, unknown
from qsprcore.paths import bundled

WALLTIME = re.compile(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)")
ADDRESS = re.compile(r"(\w+://.+)|([\w.-]+:\d+)")


def _seconds(walltime: str) -> int:
    match = WALLTIME.fullmatch(walltime)
    if not match:
        raise ValueError("should be HH:MM:SS or DAYS-HH:MM:SS")
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _a_minute_or_more(walltime: str) -> str:
    if _seconds(walltime) < 60:
        raise ValueError("should be a minute or more")
    return walltime


# These go into a batch script's header, where they must stay one word or one line.
Word = Annotated[str, Field(pattern=r"^[\w.,@:+/-]+$")]
Line = Annotated[str, Field(pattern=r"^[^\r\n]+$")]
Walltime = Annotated[str, AfterValidator(_a_minute_or_more)]
Memory = Annotated[ByteSize, Field(ge=100_000_000)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class LocalProfile(_Table):
    kind: Literal["local"] = "local"
    description: str = ""
    workers: PositiveInt | None = None
    gpus: NonNegativeInt | None = None


class SchedulerProfile(_Table):
    kind: Literal["scheduler"] = "scheduler"
    description: str = ""
    address: str | None = None
    scheduler_file: str | None = None
    tls: str | None = None
    wait_seconds: PositiveFloat = 300

    @model_validator(mode="after")
    def _one_way_in(self) -> "SchedulerProfile":
        if (self.address is None) == (self.scheduler_file is None):
            raise ValueError("give either address or scheduler_file")
        return self


class Jobs(_Table):
    """One kind of batch job. Each job runs one worker."""

    cores: PositiveInt = 8
    memory: Memory = ByteSize(16 * 10**9)
    max_jobs: PositiveInt = 8
    walltime: Walltime = "04:00:00"
    partition: Word | None = None
    qos: Word | None = None
    directives: list[Line] = []
    setup: list[str] = []

    @property
    def seconds(self) -> int:
        return _seconds(self.walltime)

    def with_slots(self, slots: int) -> "Jobs":
        """As few equal jobs as give that many slots, with the same memory for each core."""
        jobs = math.ceil(slots / self.cores)
        cores = math.ceil(slots / jobs)
        memory = self.memory * cores // self.cores
        return self.model_copy(update={"max_jobs": jobs, "cores": cores, "memory": memory})


class GpuJobs(Jobs):
    gpus: PositiveInt = 1
    gpu_type: Word | None = None


class BatchProfile(_Table):
    kind: Literal["slurm", "pbs", "sge"]
    description: str = ""
    account: Word | None = None
    interface: Word | None = None
    setup: list[str] = []
    python: Line | None = None
    scratch: Line | None = None
    logs: Annotated[str, Field(pattern=r'^[^\r\n"\\%]+$')] = "qspr-logs"
    parallel_environment: Word = "smp"
    wait_seconds: PositiveFloat = 3600
    cpu: Jobs = Jobs()
    gpu: GpuJobs | None = None

    @model_validator(mode="after")
    def _only_slurm_has_qos(self) -> "BatchProfile":
        if self.kind != "slurm" and (self.cpu.qos or (self.gpu and self.gpu.qos)):
            raise ValueError(f"qos is for Slurm; with {self.kind} use directives")
        return self


Profile = LocalProfile | SchedulerProfile | BatchProfile
KINDS: dict[str, type[Profile]] = {
    "local": LocalProfile,
    "scheduler": SchedulerProfile,
    "slurm": BatchProfile,
    "pbs": BatchProfile,
    "sge": BatchProfile,
}
TABLES = {"cpu": Jobs, "gpu": GpuJobs}


def bundled_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("cluster").glob("*.toml"))}


def profile_path(name: str) -> Path:
    """The file of a bundled profile's name, or the user's own file."""
    names, path = bundled_profiles(), Path(name).expanduser()
    if name in names:
        return names[name]
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"The cluster profile {name} does not exist.")
    raise unknown("cluster profile", name, names)


def load_profile(cluster: str) -> Profile:
    """`cluster` is a profile's name or file, a scheduler's address, or its JSON file."""
    if ADDRESS.fullmatch(cluster):
        return SchedulerProfile(address=cluster)
    if cluster.endswith(".json"):
        return SchedulerProfile(scheduler_file=cluster)
    path = profile_path(cluster)
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not a TOML file: {error}") from error
    model = look_up(f"kind in {path}:", str(content.get("kind", "")), KINDS)
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(model, error.errors()[0])}") from None


def _explain(model: type[Profile], problem: Any) -> str:
    place = [str(part) for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        table = TABLES[place[0]] if len(place) > 1 else model
        return str(unknown("key", place[-1], table.model_fields))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(place)} = {problem['input']!r}: {message}." if place else f"{message}."
