"""The commands that run a job. A flag that is not given keeps the job's default."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from qsprcore.errors import InputError
from qsprcore.values import typed

if TYPE_CHECKING:
    from qsprcore.jobs import Job


def _text(help: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


Source = Annotated[str, Argument(help="A file, folder, glob, URL or data set name.")]
Smiles = Annotated[str | None, _text("The SMILES column, if it is not found.", "COLUMN")]
Seed = Annotated[int | None, _text("The seed of every random choice. Default: 0.", "N")]
Elements = Annotated[str | None, _text("Reject other elements than these.", "C,H,O")]
MinMass = Annotated[float | None, _text("Reject lighter molecules.", "G/MOL")]
MaxMass = Annotated[float | None, _text("Reject heavier molecules.", "G/MOL")]
StripSalts = Annotated[bool, Option("--strip-salts", help="Keep only each parent molecule.")]
Out = Annotated[str | None, _text("The run folder; resumes it. Default: new, in runs/.", "DIR")]
Cluster = Annotated[str | None, _text("A profile or scheduler. Default: local.", "PROFILE")]
Workers = Annotated[int | None, _text("How many at once. Default: one for each core.", "N")]
Gpu = Annotated[bool | None, Option("--gpu/--no-gpu", help="Insist on GPU workers, or shun them.")]
FEATURES = (
    "mol2vec, morgan, rdkit, topology, composition, mordred, mordred3d, xtb, dft, or own columns."
)


def run(
    job: Annotated[str, Argument(help="A job file, or a bundled job's name (see `qspr jobs`).")],
    settings: Annotated[list[str] | None, _text("Override a key.", "KEY=VALUE", "--set")] = None,
    out: Out = None,
    cluster: Cluster = None,
    workers: Workers = None,
    gpu: Gpu = None,
) -> None:
    """Run a job file or a bundled job."""
    from qsprcore.jobs import read_job

    overrides = {key: _setting(key, value) for key, value in pairs("--set", settings)}
    placement = {"out": out, "cluster": cluster, "workers": workers, "gpu": gpu}
    overrides |= {key: value for key, value in placement.items() if value is not None}
    _run(read_job(job, overrides), Path(job).stem)


def train(
    context: Context,
    data: Source,
    target: Annotated[str | None, _text("The column to predict.", "COLUMN")] = None,
    smiles: Smiles = None,
    unit: Annotated[str | None, _text("The unit of the target: K, C, kJ/mol, ...", "TEXT")] = None,
    name: Annotated[str | None, _text("The prefix of the model's columns.", "TEXT")] = None,
    test: Annotated[str | None, _text("A test file, scored once at the end.", "FILE")] = None,
    features: Annotated[str | None, _text(FEATURES, "A,B")] = None,
    model: Annotated[
        str | None, _text("Default: auto. A search chooses among A,B.", "NAME")
    ] = None,
    params: Annotated[
        list[str] | None,
        _text("Fix a parameter, or search V1,V2 or LOW..HIGH[:log].", "NAME=VALUES", "--param"),
    ] = None,
    search: Annotated[str | None, _text("Tune the model.", "grid|optuna")] = None,
    trials: Annotated[
        int | None, _text("Trials in each search. Optuna's default: 40.", "N")
    ] = None,
    seconds: Annotated[float | None, _text("A time budget for the search.", "S")] = None,
    select: Annotated[
        str | None, _text("all-subsets, heuristic, correlation, variance or tree.", "METHOD")
    ] = None,
    folds: Annotated[
        str | None, _text("Default: 5. 0 skips them; loo leaves one out.", "N")
    ] = None,
    inner_folds: Annotated[str | None, _text("The folds of a search. Default: 5.", "N")] = None,
    repeats: Annotated[int | None, _text("Repeat the cross-validation.", "N")] = None,
    split: Annotated[
        str | None,
        _text("random, scaffold, cluster, cation, anion, rank, pca or column:NAME.", "METHOD"),
    ] = None,
    holdout: Annotated[float | None, _text("Set this share aside as a test set.", "0.2")] = None,
    transform: Annotated[str | None, _text("Model the target's logarithm.", "ln|log10")] = None,
    scrambles: Annotated[int | None, _text("Rounds of Y-scrambling.", "N")] = None,
    publish: Annotated[str | None, _text("Publish the model, if it is no worse.", "NAME")] = None,
    elements: Elements = None,
    min_mass: MinMass = None,
    max_mass: MaxMass = None,
    strip_salts: StripSalts = False,
    seed: Seed = None,
    out: Out = None,
    cluster: Cluster = None,
    workers: Workers = None,
    gpu: Gpu = None,
) -> None:
    """Validate and fit a model on a table of measurements."""
    texts: dict[str, list[str]] = {}
    for key, value in pairs("--param", params):
        texts.setdefault(key, []).append(value)
    values = {key: _values(",".join(parts)) for key, parts in texts.items()}
    _run_section("train", context.params | {"params": values})


def screen(
    context: Context,
    library: Source,
    models: Annotated[
        list[str] | None, _text("A run folder or published name. Repeatable.", "MODEL", "--model")
    ] = None,
    smiles: Smiles = None,
    top: Annotated[int | None, _text("How many hits to list. Default: 10.", "N")] = None,
    lowest: Annotated[bool, Option("--lowest", help="The hits are the lowest values.")] = False,
    rank_by: Annotated[str | None, _text("Default: the first model.", "NAME")] = None,
    derive: Annotated[
        list[str] | None, _text("Add a derived column, such as viscosity:temperature=298.", "SPEC")
    ] = None,
    csv: Annotated[bool, Option("--csv", help="Also write results.csv.")] = False,
    out: Out = None,
    cluster: Cluster = None,
    workers: Workers = None,
) -> None:
    """Predict every molecule of a library, into Parquet."""
    _run_section("screen", context.params | {"models": models, "derive": derive})


def featurize(
    context: Context,
    data: Source,
    features: Annotated[str, _text(FEATURES, "A,B")],
    smiles: Smiles = None,
    elements: Elements = None,
    min_mass: MinMass = None,
    max_mass: MaxMass = None,
    strip_salts: StripSalts = False,
    out: Out = None,
    cluster: Cluster = None,
    workers: Workers = None,
) -> None:
    """Compute the features of every row, into Parquet."""
    _run_section("featurize", context.params)


def embed(
    context: Context,
    corpus: Source,
    smiles: Smiles = None,
    radius: Annotated[int | None, _text("Of the substructures. Default: 1.", "N")] = None,
    dimensions: Annotated[int | None, _text("Default: 300.", "N")] = None,
    window: Annotated[int | None, _text("Default: 10.", "N")] = None,
    epochs: Annotated[int | None, _text("Default: 5.", "N")] = None,
    min_count: Annotated[int | None, _text("Rarer words become UNK. Default: 4.", "N")] = None,
    threads: Annotated[int | None, _text("Above 1: faster, but not repeatable.", "N")] = None,
    seed: Seed = None,
    out: Out = None,
    cluster: Cluster = None,
    workers: Workers = None,
) -> None:
    """Train mol2vec vectors on a library."""
    _run_section("embed", context.params)


def pairs(flag: str, settings: list[str] | None) -> list[tuple[str, str]]:
    found = []
    for setting in settings or ():
        key, _, value = setting.partition("=")
        if not (key and value):
            raise InputError(f"{flag} takes NAME=VALUE, not {setting!r}.")
        found.append((key.strip(), value))
    return found


def _values(text: str) -> Any:
    return [typed(part) for part in text.split(",")] if "," in text else typed(text)


def _setting(key: str, text: str) -> Any:
    """A list or table is TOML, and a parameter is as in --param. The job's types do the rest."""
    import tomllib

    if text[0] in "[{\"'":
        try:
            return tomllib.loads(f"value = {text}")["value"]
        except ValueError as error:
            raise InputError(f"--set {key}={text} is not valid TOML: {error}") from None
    if "params" in key.split("."):
        return _values(text)
    return None if typed(text) is None and not key.endswith("transform") else text


def _run_section(section: str, options: dict[str, Any]) -> None:
    from qsprcore.jobs.files import job_of

    _run(job_of(section, options))


def _run(job: "Job", name: str | None = None) -> None:
    from qsprcore.cli.summary import print_summary
    from qsprcore.workflows.launch import launch

    print_summary(launch(job, name, shlex.join(["qspr", *sys.argv[1:]])))
