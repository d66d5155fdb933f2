"""What a user asks for. A job file, the command line and the Python API all build a `Job`."""

from qsprcore.jobs.files import bundled_jobs, read_job
from qsprcore.jobs.schema import Embed, Featurize, Job, Modelling, Screen, Train, make_job

__all__ = [
    "Embed",
    "Featurize",
    "Job",
    "Modelling",
    "Screen",
    "Train",
    "bundled_jobs",
    "make_job",
    "read_job",
]
