import pytest

import qsprcore


@pytest.fixture(scope="module", autouse=True)
def no_reports():
    """They have tests of their own, and would take most of the time here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("qsprcore.workflows.reporting.write_report", lambda result: None)
        yield


@pytest.fixture(scope="module")
def train(warm_cluster, tmp_path_factory, melting_points):
    """`qsprcore.train`, by default of a small XGBoost model on the melting points."""

    def run(data=melting_points, target="tm_K", **options):
        if "model" not in options:
            options = {"model": "xgboost", "params": {"n_estimators": 30}} | options
        defaults = {"features": "composition", "name": "tm", "out": tmp_path_factory.mktemp("run")}
        return qsprcore.train(data, target, **defaults | options)

    return run


@pytest.fixture(scope="module")
def screen(warm_cluster, tmp_path_factory):
    def run(library, model, **options):
        return qsprcore.screen(library, model, **{"out": tmp_path_factory.mktemp("run")} | options)

    return run


@pytest.fixture(scope="module")
def trained(train):
    return train(features=["morgan:size=64", "rdkit"])
