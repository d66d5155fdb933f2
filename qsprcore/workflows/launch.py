"""Starting a job. It imports little, so that the workers' imports can overlap the driver's."""

from qsprcore.engine.head_start import head_start
from qsprcore.jobs import Job
from qsprcore.results import Result


def launch(job: Job, name: str | None = None, command: str | None = None) -> Result:
    """As `running.run_job`."""
    with head_start("qsprcore.workflows.running", job.cluster):
        from qsprcore.workflows.running import run_job

        return run_job(job, name, command)
