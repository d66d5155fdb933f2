"""One worker as a job of Slurm, PBS or SGE. dask-jobqueue speaks each one's dialect."""

import asyncio
import json
import random
import shlex
import shutil
import sys
import uuid
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from qsprcore.engine.profiles import BatchProfile, GpuJobs, Jobs, Profile
from qsprcore.errors import InputError, import_extra

JOB_CLASSES = {"slurm": "SLURMJob", "pbs": "PBSJob", "sge": "SGEJob"}
# Each prints something only for a job that is still queued or running.
STATUS_COMMANDS = {"slurm": ["squeue", "-h", "-j"], "pbs": ["qstat"], "sge": ["qstat", "-j"]}
# Workers retire before the wall time, and not all at once.
LIFETIME_SHARE = (0.85, 0.95)


class Refused(Exception):
    """The batch system did not accept a job."""


def log_folder(profile: BatchProfile) -> Path:
    return Path(profile.logs).expanduser().absolute()


@cache
def _job_class(kind: str) -> Any:
    # Importing it installs a handler that makes Ctrl-C end the program silently, with status 0.
    with patch("signal.signal"):
        module = import_extra("dask_jobqueue", "slurm")
    return getattr(getattr(module, kind), JOB_CLASSES[kind])


def require_batch_system(profile: BatchProfile) -> None:
    command = _job_class(profile.kind).submit_command
    if not shutil.which(command):
        raise InputError(
            f"A {profile.kind} profile needs `{command}`, which is not on this machine's PATH. "
            "Run this on a login node."
        )


class BatchJob:
    def __init__(self, profile: BatchProfile, jobs: Jobs, address: str, tls: Path) -> None:
        self.name = f"qspr-{uuid.uuid4().hex[:12]}"
        self._kind = profile.kind
        self._job = _job_class(profile.kind)(
            address,
            cores=jobs.cores,
            processes=1,
            memory=int(jobs.memory),
            queue=jobs.partition,
            walltime=f"{jobs.seconds // 3600:02d}:{jobs.walltime[-5:]}",
            job_name="qspr-worker",
            **_dialect(profile, jobs),
        )
        options = {
            "address": address,
            "name": self.name,
            "slots": jobs.cores,
            "gpus": jobs.gpus if isinstance(jobs, GpuJobs) else 0,
            "tls": str(tls),
            "interface": profile.interface,
            "scratch": profile.scratch,
            "lifetime": round(jobs.seconds * random.uniform(*LIFETIME_SHARE)),
        }
        python = profile.python or sys.executable
        command = shlex.join([python, "-m", "qsprcore.engine.worker", json.dumps(options)])
        lines = ["#!/bin/bash -l", self._job.job_header, *profile.setup, *jobs.setup]
        self.script = "\n".join([*lines, f"exec {command}", ""])
        self._job.job_script = lambda: self.script  # its own quotes none of its arguments

    async def submit(self) -> None:
        try:
            await self._job.start()
        except (RuntimeError, ValueError, OSError) as error:
            raise Refused(" ".join(str(error).rpartition("stderr:")[2].split())) from error

    async def cancel(self) -> None:
        await self._job.close()

    async def is_listed(self) -> bool:
        process = await asyncio.create_subprocess_exec(
            *STATUS_COMMANDS[self._kind],
            self._job.job_id,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        listing, _ = await process.communicate()
        return bool(listing.strip())


def example_scripts(profile: Profile) -> list[str]:
    if not isinstance(profile, BatchProfile):
        raise InputError(f"A {profile.kind} profile submits no batch jobs.")
    kinds = filter(None, (profile.cpu, profile.gpu))
    return [BatchJob(profile, jobs, "tls://HOST:PORT", Path("KEYS")).script for jobs in kinds]


def _dialect(profile: BatchProfile, jobs: Jobs) -> dict[str, Any]:
    """The arguments of dask-jobqueue's job class that differ between the systems."""
    logs, megabytes = log_folder(profile), jobs.memory // 2**20
    gpus, gpu_type = (jobs.gpus, jobs.gpu_type) if isinstance(jobs, GpuJobs) else (0, None)
    options: dict[str, Any]
    if profile.kind == "slurm":
        directives = [f'--output="{logs}/worker-%j.log"', "--nodes=1"]
        directives += [f"--qos={jobs.qos}"] if jobs.qos else []
        directives += [f"--gres=gpu:{gpu_type + ':' if gpu_type else ''}{gpus}"] if gpus else []
        options = {"account": profile.account, "job_mem": f"{megabytes}M"}
    elif profile.kind == "pbs":
        directives = [f'-o "{logs}/"', "-j oe", "-V"]
        chunk = f"select=1:ncpus={jobs.cores}:mem={megabytes}MB"
        options = {
            "account": profile.account,
            "resource_spec": chunk + f":ngpus={gpus}" * bool(gpus),
        }
    else:
        directives = [f'-o "{logs}/"', f"-pe {profile.parallel_environment} {jobs.cores}"]
        directives += ["-S /bin/bash", "-V"]
        per_core = f"m_mem_free={megabytes // jobs.cores}M"
        options = {
            "project": profile.account,
            "resource_spec": per_core + f",gpu={gpus}" * bool(gpus),
        }
    return options | {"job_extra_directives": directives + jobs.directives}
