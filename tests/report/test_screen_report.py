import shutil
from pathlib import Path

import pandas as pd
import pytest

from qsprcore.report import write_report
from qsprcore.report.screening import ScreenRun
from qsprcore.results import Result

LIBRARY = pd.DataFrame({"smiles": ["CCO", "C1CC(", "CCCCCCO", "CC(=O)OCC", "C[Te]C", "OCCCCO"]})


@pytest.fixture(scope="module")
def family(run, melting_points):
    """Two sub-runs, of which one stands in for Tg, and their screen."""
    return run(
        train={"data": melting_points, "target": "tm_K", "features": "composition", "folds": 2},
        subruns={"tm": {"name": "tm", "model": "mlr"}, "other": {"name": "x", "model": "tree"}},
        screen={"library": LIBRARY, "derive": ["tg-from-tm:model=tm", "tg-composition"]},
    )


def test_sub_runs_have_reports_and_their_parent_an_overview(family, page):
    parent = page(family)
    for name, own in family.subruns.items():
        assert f'href="{name}/report.html"' in parent.source
        assert f"off by about {own.metrics['cv']['mae']:.1f} K" in parent.text
        assert "OECD principle 1" in page(own).text


def test_outcomes_and_domain_are_counted(family, page):
    report = page(family)
    assert "Of 6 rows, 1 failed" in report.text
    assert "An element that training lacks 1 (20%)" in report.text
    assert "Leverage h" in report.images["Insubria plot of tm"]
    assert "Fragments that training never saw" in report.images["Insubria plot of x"]


def test_only_estimates_of_one_property_are_compared(family):
    pairs = {pair["names"]: pair for pair in ScreenRun(family).pairs}
    assert set(pairs) == {("tm", "x"), ("tg_from_tm", "tg_composition")}
    rows = family.results
    gap = (rows.tg_from_tm_pred - rows.tg_composition_pred).abs().mean()
    assert pairs["tg_from_tm", "tg_composition"]["mae"] == pytest.approx(gap)


def test_hits_keep_their_neighbours_when_the_model_and_results_are_gone(
    family, run, page, tmp_path
):
    model = shutil.copytree(Path(family) / "tm" / "model", tmp_path / "model")
    screen = run(screen={"library": LIBRARY, "models": [model], "top": 1})
    before = page(screen)
    [nearest] = family.subruns["tm"].model.neighbours.nearest(screen.top.smiles[0], 1)
    assert nearest.smiles in before.images
    assert f"Measured {nearest.observed:.1f} K Similarity {nearest.similarity:.2f}" in before.text
    shutil.rmtree(model)
    screen.folder.remove("results")
    write_report(Result(screen.folder))
    assert page(screen).source == before.source


def test_a_screen_without_any_hit(run, page):
    library = pd.DataFrame({"smiles": ["CCN", "CCCl"]})
    report = page(run(screen={"library": library, "derive": ["tg-composition"]}))
    assert "2 rows read" in report.text
    assert "Top hits" not in report.text
    assert not report.images


def test_featurize_and_embed_report_their_rows(run, page):
    featurized = page(run(featurize={"data": LIBRARY, "features": "composition"})).text
    assert "invalid SMILES 1 (17%)" in featurized
    embedded = run(embed={"corpus": LIBRARY, "dimensions": 4, "min_count": 1})
    assert f"{embedded.record['words']}substructures" in page(embedded).text


def test_polymers_are_listed_with_their_solvents(run, page):
    result = run(
        train={"data": "hvap-train", "features": "composition", "model": "mlr", "folds": 2},
        screen={
            "library": "hvap-repeat-units",
            "derive": ["polymer-hildebrand:temperature=boiling", "miscibility"],
        },
    )
    hit = result.top.iloc[0]
    expected = f"1 {hit['name']} {hit.polymer_hildebrand_pred:.2f} {hit.solvents or 'none'}"
    assert expected in page(result).text
