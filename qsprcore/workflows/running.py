"""Running a job: check all of it, open its run, connect, and do what is still missing."""

import logging
from pathlib import PurePosixPath
from typing import Any

from qsprcore.engine import Cluster, Run, connect, open_run
from qsprcore.engine.profiles import load_profile
from qsprcore.jobs import Job
from qsprcore.results import Result
from qsprcore.storage import Folder
from qsprcore.workflows.embed import Embedding
from qsprcore.workflows.featurize import Featurizing
from qsprcore.workflows.publish import incumbent_of, publish, unchanged_version
from qsprcore.workflows.reporting import reported
from qsprcore.workflows.screen import Screening
from qsprcore.workflows.series import write_series
from qsprcore.workflows.train import Training

OWN_FOLDER = ""

log = logging.getLogger(__name__)


def run_job(job: Job, name: str | None = None, command: str | None = None) -> Result:
    """Run or resume a job.

    Parameters
    ----------
    name
        What to call a new run folder.
    command
        The command line that asked for the job, kept in the run's record.
    """
    load_profile(job.cluster)
    specs = ({OWN_FOLDER: job.train} if job.train else {}) | job.subruns
    trainings = {folder: Training(spec) for folder, spec in specs.items()}
    last = _last_step(job, trainings)
    if skipped := _skipped(job, trainings):
        return skipped
    for training in trainings.values():
        if training.job.publish:
            incumbent_of(training)
    inputs = {
        f"{folder} {key}".strip(): value
        for folder, training in trainings.items()
        for key, value in training.inputs.items()
    } | (last.inputs if last else {})
    with open_run(job.out, label=name or _label(job), job=job.identity(), inputs=inputs) as run:
        if run.finished:
            log.info("Already done: %s", run.folder)
            return reported(run.folder)
        _describe(run, job, command)
        with connect(job.cluster, job.workers) as cluster:
            log.info("Running on %s, into %s", cluster.description, run.folder)
            run.record["cluster"] = cluster.description
            cluster.check(last.table.files if last else [], run.folder if last else None)
            for folder, training in trainings.items():
                if folder == OWN_FOLDER:
                    _train(training, run, cluster, job.gpu)
                else:
                    _sub_run(training, run, folder, cluster, job, command)
            if last:
                last.run(run, cluster)
    return reported(run.folder)


def _skipped(job: Job, trainings: dict[str, Training]) -> Result | None:
    """The run that has published this very job. One that `--out` names may still need closing."""
    if job.subruns or not (job.train and job.train.publish):
        return None
    version, record = unchanged_version(trainings[OWN_FOLDER]) or (None, None)
    if record is None or (job.out and str(Folder(job.out)) == record["run"]):
        return None
    return Result(record["run"], skipped_as=f"{job.train.publish}@{version}")


def _last_step(
    job: Job, trainings: dict[str, Training]
) -> Screening | Featurizing | Embedding | None:
    if job.screen:
        return Screening(job.screen, trainings, job.main)
    if job.featurize:
        return Featurizing(job.featurize)
    return Embedding(job.embed) if job.embed else None


def _label(job: Job) -> str:
    sections: dict[str, Any] = job.identity()
    kind, section = next(iter(sections.items()))
    source = section.get("data") or section.get("library") or section.get("corpus") or ""
    return f"{kind}-{PurePosixPath(source).name.split('.')[0].strip('<>*')}".rstrip("-")


def _describe(run: Run, job: Job, command: str | None) -> None:
    run.record |= {"description": job.description, "command": command}
    sections = [job.train, *job.subruns.values(), job.embed]
    run.record["seed"] = next((section.seed for section in sections if section), None)
    run.save()


def _train(training: Training, run: Run, cluster: Cluster, gpu: bool | None) -> None:
    training.run(run, cluster, gpu)
    if training.job.series:
        write_series(run, cluster, with_baseline=bool(training.job.baseline))
    if training.job.publish:
        publish(training, run, cluster)


def _sub_run(
    training: Training, parent: Run, name: str, cluster: Cluster, job: Job, command: str | None
) -> None:
    own = Job(train=training.job, description=job.description)
    with open_run(
        parent.folder / name, label=name, job=own.identity(), inputs=training.inputs
    ) as run:
        if not run.finished:
            log.info("Training %s", name)
            _describe(run, own, command)
            _train(training, run, cluster, job.gpu)
    reported(run.folder)
