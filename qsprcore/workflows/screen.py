"""`qspr screen`: every model and derived column for every row of a library, from one parse."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from qsprcore.datasets import open_source
from qsprcore.derived import DERIVATIONS, Derivation
from qsprcore.engine import Cluster, Run
from qsprcore.errors import InputError, look_up
from qsprcore.estimators import from_spec
from qsprcore.features.base import Featurizer
from qsprcore.jobs import Screen
from qsprcore.molecules import Molecules, View
from qsprcore.predictor import Model, free_name, load_model
from qsprcore.predictor.storing import fingerprint
from qsprcore.registry import locate_model
from qsprcore.report import SCREEN_DETAILS
from qsprcore.storage import Folder
from qsprcore.tables import write_csv
from qsprcore.workflows.parts import RESULTS, ROW, PartWork, export_csv, kept_names, write_parts
from qsprcore.workflows.reporting import dispensable
from qsprcore.workflows.rows import ERROR, Described
from qsprcore.workflows.screen_details import screen_details
from qsprcore.workflows.tally import SAMPLE_ROWS, Ranking, Tally
from qsprcore.workflows.train import Training

SUMMARY = "screen.json"


@dataclass
class ScreenWork(PartWork):
    smiles: str
    folder: Folder
    models: Sequence[Model]
    derivations: Sequence[Derivation]
    estimates: Mapping[str, str | None]
    ranking: Ranking
    stride: int

    def __post_init__(self) -> None:
        self.seconds = sum(model.features.seconds for model in self.models) or Featurizer.seconds
        self.usual_chunk = min((m.chunk_rows for m in self.models), default=Featurizer.chunk_rows)

    @cached_property
    def units(self) -> Mapping[str, str | None]:
        return self.estimates

    def views(self) -> list[View]:
        return [view for model in self.models for view in model.views()]

    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        columns: dict[str, pa.Array] = {}
        errors: dict[int, str] = {}
        for model in self.models:
            predictions = model.evaluate(molecules, rows)
            columns |= predictions.columns
            for row, reason in predictions.errors.items():
                reason += f" (model {model.name})" if len(self.models) > 1 else ""
                errors[row] = f"{errors[row]}; {reason}" if row in errors else reason
        for derivation in self.derivations:
            columns |= derivation.compute(molecules, rows, columns)
        return columns, errors

    def summarise(self, part: pa.Table) -> Tally:
        return Tally.of(part, self.estimates, self.ranking, self.stride)


class Screening:
    """Making one finds every mistake, even while the job's own models are still to be trained.

    Parameters
    ----------
    trainings
        The job's own, by their folder within the run.
    main
        The name of the one in the run folder itself.
    """

    def __init__(self, job: Screen, trainings: Mapping[str, Training], main: str | None) -> None:
        self.job = job
        self.table, _ = open_source(job.library, smiles=job.smiles)
        self.inputs = {"library": self.table.fingerprint()}
        self.units: dict[str, str | None] = {}
        self._sources: dict[str, Model | str] = {}
        self._locations: dict[str, str | None] = {}
        models = ["" if main and model == main else model for model in job.models]
        named = [model for model in models if isinstance(model, str) and model in trainings]
        own = [""] if "" in trainings else trainings  # beside a main run, sub-runs only validate
        sources = models if named else [*own, *models]
        screened = {folder: one for folder, one in trainings.items() if folder in sources}
        for source in sources:
            self._add_model(source, screened)
        self.derivations = [from_spec("derived column", spec, DERIVATIONS) for spec in job.derive]
        for derivation in self.derivations:
            added = derivation.prepare(self.units, self.table.schema.names)
            if repeated := added.keys() & self.units.keys():
                raise InputError(f"The screen would have two estimates called {repeated.pop()!r}.")
            self.units |= added
            self.inputs |= derivation.fingerprints()
        self.rank_by = job.rank_by or next(iter(self.units))
        look_up("model to rank by", self.rank_by, self.units)

    def _add_model(self, source: Any, trainings: Mapping[str, Training]) -> None:
        location = None
        if isinstance(source, str) and source in trainings:
            model: Training | Model = trainings[source]
            location = source
        elif isinstance(source, Model):
            model = source
        else:
            location = str(locate_model(os.fspath(source)))
            model = load_model(location)
        namesakes = sum(training.name == model.name for training in trainings.values())
        ambiguous = isinstance(model, Training) and location and namesakes > 1
        name = free_name(f"{model.name}_{location}" if ambiguous else model.name, self.units)
        model.features.check_columns(self.table.schema.names, f"For {name!r}, {self.table.name}")
        if isinstance(model, Model):
            self.inputs[f"model {name}"] = fingerprint(model)
        self.units[name], self._locations[name] = model.unit, location
        self._sources[name] = model if isinstance(model, Model) else source

    def run(self, run: Run, cluster: Cluster) -> None:
        models = [
            replace(m if isinstance(m, Model) else load_model(run.folder / m), name=name)
            for name, m in self._sources.items()
        ]
        for derivation in self.derivations:
            derivation.learn({model.name: model for model in models})
        ranking = Ranking(f"{self.rank_by}_pred", self.job.top, self.job.lowest)
        stride = max((self.table.rows or 0) // SAMPLE_ROWS, 1)
        work = ScreenWork(
            self.table.smiles,
            run.folder / RESULTS,
            models,
            self.derivations,
            self.units,
            ranking,
            stride,
        )
        with run.timed("screen"):
            tallies = write_parts("Screening", work, self.table, run, cluster)
            tally = next(tallies)
            for other in tallies:
                tally.add(other, ranking)
        self._write_summary(run, tally, models)
        if self.job.csv:
            export_csv(run.folder, f"{run.folder}/results.csv")

    def _write_summary(self, run: Run, tally: Tally, models: Sequence[Model]) -> None:
        run.folder.write_parquet("sample.parquet", tally.sample.sort_by(ROW).combine_chunks())
        run.folder.write_parquet("top.parquet", tally.top)
        write_csv([tally.top], f"{run.folder}/top.csv")
        inputs = self.table.schema.names
        ours = [ROW, *tally.top.column_names[1 + len(inputs) : -1], ERROR]
        summary = {
            "rows": run.record["rows"]["results"],
            "errors": run.record["errors"],
            "smiles": kept_names(inputs, ours)[inputs.index(self.table.smiles)],
            "rank_by": self.rank_by,
            "lowest": self.job.lowest,
            "sample_stride": tally.stride,
            "estimates": {
                name: {"unit": self.units[name], **counts.as_json()}
                | ({"model": self._locations[name]} if name in self._locations else {})
                for name, counts in tally.counts.items()
            },
            "derived": {d.name: facts for d in self.derivations if (facts := d.summary())},
            "phases": {column: dict(sorted(c.items())) for column, c in tally.phases.items()},
        }
        with dispensable(SCREEN_DETAILS):
            details = screen_details(models, tally, summary["smiles"], self.rank_by)
            run.folder.write_json(SCREEN_DETAILS, details)
        run.folder.write_json(SUMMARY, summary)
