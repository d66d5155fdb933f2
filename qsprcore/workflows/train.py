"""`qspr train`: check the request, clean and featurize, assess every model, and keep one."""

import logging

from qsprcore.datasets import cards, open_source
from qsprcore.engine import Cluster, Run
from qsprcore.errors import InputError
from qsprcore.features.sets import FeatureSet
from qsprcore.jobs import Train
from qsprcore.search import Assessment, Plan, assess
from qsprcore.tables import normalise_unit
from qsprcore.validation.splits import BY_COLUMN, check_split
from qsprcore.workflows.cleaning import Measured, clean
from qsprcore.workflows.contenders import contenders, without_search
from qsprcore.workflows.dispatch import Dispatcher
from qsprcore.workflows.featurize import filters_of
from qsprcore.workflows.scoring import UNTUNED
from qsprcore.workflows.training_files import METRICS, write_training_files
from qsprcore.workflows.training_set import TrainingSet

log = logging.getLogger(__name__)


class Training:
    """Making one finds every mistake that can be found without a cluster."""

    def __init__(self, job: Train) -> None:
        self.job = job
        self.filters = filters_of(job)
        check_split(job.split)
        table, card = open_source(job.data, smiles=job.smiles)
        target = job.target or (card.target if card else None)
        if target is None:
            others = ", ".join(name for name in table.schema.names if name != table.smiles)
            raise InputError(
                f"Name the column to predict with --target. {table.name} has: {others}."
            )
        card = card if card and card.target == table.column(target) else None
        unit = normalise_unit(job.unit) if job.unit else card.unit if card else None
        if card and card.unit and unit != card.unit:
            raise InputError(f"{card.id} is in {card.unit}, not {unit}. Leave out --unit.")
        model_unit = card.model_unit if card else None
        self.measured = Measured(table, target, unit, model_unit, job.transform)
        self.name = job.name or (card.name if card else None) or self.measured.target
        self.unit = self.measured.unit
        if job.baseline and self.unit not in ("K", "C"):
            raise InputError(f"The baseline {job.baseline} needs a --unit of K or C.")
        is_by_column = job.split.startswith(BY_COLUMN)
        self.label = table.column(job.split.removeprefix(BY_COLUMN)) if is_by_column else None
        self.models = contenders(job, len(self.measured.rows))
        specs = [s for m in self.models.values() for own in m.space.feature_sets for s in own]
        self.features = FeatureSet.parse(specs, table.schema.names)
        if self.measured.target in self.features.own_columns.values():
            raise InputError(f"The target {self.measured.target!r} cannot also be a feature.")
        if job.series and self.features.own_columns:
            raise InputError("series needs a model of the structure alone, without input columns.")
        self.inputs = {"data": table.fingerprint(), **self.features.fingerprints()}
        self.external = None if job.test is None else self._open_test()

    def _open_test(self) -> Measured:
        """A test file has the training file's columns; a test data set brings its own."""
        is_data_set = isinstance(self.job.test, str) and self.job.test in cards()
        table, card = open_source(self.job.test, smiles=None if is_data_set else self.job.smiles)
        self.inputs["test"] = table.fingerprint()
        self.features.check_columns(table.schema.names, f"As a test set, {table.name}")
        target, unit = self.measured.target, self.measured.column_unit
        if card and card.target and (target == card.target or target not in table.schema.names):
            target, unit = card.target, card.unit
        test = Measured(table, target, unit, self.unit, self.job.transform)
        if test.column_unit and not self.unit:
            raise InputError(
                f"{table.name} is in {test.column_unit}. Give the training table's with --unit."
            )
        return test

    def run(self, run: Run, cluster: Cluster, gpu: bool | None) -> None:
        if run.folder.has(METRICS):  # written last: an earlier driver got beyond training
            return
        on_gpu = self._gpu_learners(cluster, gpu)
        with run.timed("featurize"):
            own = clean(self.measured, self.filters, self.features, cluster, self.label)
            external = None
            if self.external:
                external = clean(self.external, self.filters, self.features, cluster)
            training = TrainingSet.of(self.job, self.features, own, external)
            del own, external
        run.folder.write_parquet("rejected.parquet", training.rejected)
        models = self._with_untuned()
        with run.timed("fit"):
            plans = self._plans(models, training)
            Dispatcher(cluster, run.checkpoints("fits"), on_gpu).run(training.data, plans)
        with run.timed("save"):
            write_training_files(self, training, models, run)

    def _with_untuned(self) -> dict[str, Assessment]:
        kept = next(iter(self.models.values()))
        return self.models | ({UNTUNED: without_search(kept)} if kept.settings else {})

    def _plans(self, models: dict[str, Assessment], training: TrainingSet) -> list[Plan]:
        for model in models.values():
            for features in model.space.feature_sets:
                if not len(training.data.offered(features)):
                    raise InputError(f"{', '.join(features)} is the same in every training row.")
        kept, *others = models.values()
        plans = assess(kept, training.protocol, keep=True, scrambles=self.job.scrambles)
        for model in others:
            plans += assess(model, training.protocol, keep=len(training.test) > 0)
        return plans

    def _gpu_learners(self, cluster: Cluster, gpu: bool | None) -> set[str]:
        recipes = [m.space.default(name) for m in self.models.values() for name in m.space.axes]
        able = {recipe.model for recipe in recipes if recipe.learner().can_use_gpu()}
        if gpu and not cluster.gpu_slots:
            raise InputError(f"--gpu was asked for, but {cluster.description} has no GPU worker.")
        if gpu and not able:
            raise InputError("--gpu was asked for, but no model of this job can use one here.")
        if able and gpu is None and not cluster.gpu_slots:
            log.info("No GPU worker: %s trains on CPU", ", ".join(sorted(able)))
        return able if cluster.gpu_slots and gpu is not False else set()
