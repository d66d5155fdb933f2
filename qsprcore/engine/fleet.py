"""Keeps as many batch jobs as the waiting tasks can use.

Dask's own adaptive scaling knows one kind of worker, and does not notice a job that dies in the
queue or before it connects.
"""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from distributed import Scheduler

from qsprcore.engine.batch import BatchJob, Refused, log_folder
from qsprcore.engine.crew import FLEET, Plan
from qsprcore.engine.profiles import BatchProfile, GpuJobs, Jobs

ADJUST_SECONDS = 1.0
IDLE_SECONDS = 60.0
RETRY_SECONDS = 60.0
# A queued job is asked after at growing intervals, to spare the batch system.
FIRST_QUERY_SECONDS, LAST_QUERY_SECONDS = 5.0, 120.0
SUBMISSIONS_AT_ONCE = 16
MAX_FALSE_STARTS = 3


@dataclass
class _Member:
    job: BatchJob
    submitted: float
    last_needed: float
    next_query: float
    has_joined: bool = False


class _Squad:
    """The jobs of one kind."""

    def __init__(self, profile: BatchProfile, jobs: Jobs, address: str, tls: Path) -> None:
        self.new_job = lambda: BatchJob(profile, jobs, address, tls)
        self.logs = log_folder(profile)
        self.gpu = isinstance(jobs, GpuJobs)
        self.slots = jobs.gpus if isinstance(jobs, GpuJobs) else jobs.cores
        self.max_jobs = jobs.max_jobs
        self.members: list[_Member] = []
        self.problem: str | None = None
        self._false_starts = 0
        self._paused_until = 0.0

    async def adjust(self, scheduler: Scheduler) -> None:
        tasks = sum(
            task.state in ("queued", "no-worker", "processing")
            and ("GPU" in (task.resource_restrictions or ())) == self.gpu
            for task in scheduler.tasks.values()
        )
        least = 0 if self.gpu else 1  # one worker stays, for the checks before a job
        wanted = min(self.max_jobs, max(least, math.ceil(tasks / self.slots)))
        busy = {worker.name: bool(worker.processing) for worker in scheduler.workers.values()}
        # The working jobs come first, so that the surplus is among the idle and the queued.
        self.members.sort(key=lambda m: (busy.get(m.job.name, False), m.has_joined), reverse=True)
        for rank, member in enumerate(list(self.members)):
            if rank < wanted or busy.get(member.job.name):
                member.last_needed = time.monotonic()
            if not await self._stays(member, connected=member.job.name in busy):
                self.members.remove(member)
                await member.job.cancel()
        for _ in range(min(wanted - len(self.members), SUBMISSIONS_AT_ONCE)):
            if time.monotonic() >= self._paused_until:
                await self._submit()

    async def _stays(self, member: _Member, *, connected: bool) -> bool:
        now = time.monotonic()
        if connected and not member.has_joined:
            member.has_joined, self._false_starts, self.problem = True, 0, None
        if now - member.last_needed > IDLE_SECONDS:
            return False
        if member.has_joined or now < member.next_query:
            return connected or not member.has_joined
        member.next_query = now + min(now - member.submitted, LAST_QUERY_SECONDS)
        if await member.job.is_listed():
            return True
        self._false_starts += 1
        if self._false_starts >= MAX_FALSE_STARTS:
            self._give_up(f"Jobs end before their worker connects. Their logs are in {self.logs}.")
        return False

    async def _submit(self) -> None:
        job = self.new_job()
        try:
            await job.submit()
        except Refused as refusal:
            self._give_up(f"The batch system refused the job: {refusal}")
        else:
            now = time.monotonic()
            self.members.append(_Member(job, now, now, now + FIRST_QUERY_SECONDS))

    def _give_up(self, problem: str) -> None:
        self.problem = problem
        self._paused_until = time.monotonic() + RETRY_SECONDS


class Fleet:
    """Lives on the scheduler's event loop, where drivers ask for its `plan`."""

    def __init__(self, profile: BatchProfile, address: str, tls: Path) -> None:
        self._cpu = _Squad(profile, profile.cpu, address, tls)
        self._gpu = _Squad(profile, profile.gpu, address, tls) if profile.gpu else None
        self._squads = [squad for squad in (self._cpu, self._gpu) if squad]

    def plan(self) -> Plan:
        cpu, gpu = self._cpu, self._gpu
        return Plan(
            slots=cpu.slots * cpu.max_jobs,
            gpus=gpu.slots * gpu.max_jobs if gpu else 0,
            problem=None if cpu.members else cpu.problem,
            gpu_problem=gpu.problem if gpu and not gpu.members else None,
            advice=f"Look at the batch system's queue, and at the logs in {cpu.logs}.",
        )

    async def keep(self, scheduler: Scheduler) -> None:
        scheduler.extensions[FLEET] = self
        self._closing = asyncio.Event()
        self._keeping = asyncio.create_task(self._adjust_until_dismissed(scheduler))

    async def dismiss(self) -> None:
        self._closing.set()
        await self._keeping

    async def _adjust_until_dismissed(self, scheduler: Scheduler) -> None:
        try:
            while not self._closing.is_set():
                for squad in self._squads:
                    await squad.adjust(scheduler)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), ADJUST_SECONDS)
        finally:
            members = [member for squad in self._squads for member in squad.members]
            await asyncio.gather(*(member.job.cancel() for member in members))
