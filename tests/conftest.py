import logging
import os
import sys
from contextlib import nullcontext

import pytest
from hypothesis import settings

from qsprcore.paths import bundled

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QSPR_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("QSPR_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture(scope="session")
def mirror():
    if not os.environ.get("QSPR_MIRROR"):
        pytest.skip("needs the downloaded data sets: set QSPR_MIRROR to a folder that has them")
    return os.environ["QSPR_MIRROR"]


@pytest.fixture(scope="session")
def melting_points():
    """150 real measurements of small molecules: `cas`, `smiles` and `tm_K`."""
    import pandas as pd

    table = pd.read_csv(bundled("datasets") / "tm_open_notebook.csv")
    small = table[table.smiles.str.len().between(4, 24) & ~table.smiles.str.contains(r"[.@/\\]")]
    return small.sample(150, random_state=0).reset_index(drop=True)


@pytest.fixture(scope="session")
def _session_cluster(private_cache):
    from qsprcore.engine import connect

    with connect(workers=2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def warm_cluster(_session_cluster):
    """Jobs share one real cluster, whose processes have their imports behind them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "qsprcore.workflows.running.connect", lambda *_: nullcontext(_session_cluster)
        )
        yield _session_cluster


@pytest.fixture
def qspr(monkeypatch, capsys, tmp_path):
    """Run the command in this process and in an empty folder: (status, stdout, stderr)."""
    from qsprcore.cli import main

    monkeypatch.chdir(tmp_path)
    logger = logging.getLogger("qsprcore")
    for attribute in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, attribute, getattr(logger, attribute))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["qspr", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def parse():
    """The parameters of the innermost command, without running it."""
    import typer

    from qsprcore.cli import app

    def parameters(words):
        command = typer.main.get_command(app)
        while hasattr(command, "commands") and words:
            at = next(index for index, word in enumerate(words) if word in command.commands)
            command.make_context("qspr", words[: at + 1])
            command, words = command.commands[words[at]], words[at + 1 :]
        return command.make_context("qspr", words).params

    return parameters
