"""Real drivers, really killed."""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import qsprcore
from qsprcore.paths import bundled


def kill_midway(arguments, out, pattern, count):
    """Kill the driver once `count` files match, and give the files with their times."""
    command = [sys.executable, "-m", "qsprcore", *map(str, arguments), "--out", out, "--workers=1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as driver:
        while len(list(out.glob(pattern))) < count:
            assert driver.poll() is None
            time.sleep(0.01)
        driver.kill()
    assert qsprcore.Result(out).record["status"] == "running"
    return {path: path.stat().st_mtime_ns for path in out.glob(pattern)}


def test_a_killed_screen_resumes_and_equals_an_unbroken_one(train, screen, tmp_path):
    model, library = train(), str(bundled("datasets") / "organics_20k.csv")
    written = kill_midway(["screen", library, "--model", Path(model)], tmp_path, "results/part*", 4)
    resumed, unbroken = screen(library, model, out=tmp_path), screen(library, model)
    assert len(written) < len(list(tmp_path.glob("results/*")))
    assert all(path.stat().st_mtime_ns == then for path, then in written.items())
    pd.testing.assert_frame_equal(resumed.results, unbroken.results)
    pd.testing.assert_frame_equal(resumed.top, unbroken.top)
    assert resumed.summary == unbroken.summary


def test_a_killed_search_on_one_worker_resumes_on_two_with_the_same_trials(train, tmp_path):
    options = {"model": "xgboost", "params": {"n_estimators": 20, "learning_rate": "0.01..0.5:log"}}
    options |= {"trials": 16, "folds": 2, "inner_folds": 3}
    flags = "--model xgboost --param n_estimators=20 --param learning_rate=0.01..0.5:log --name tm"
    flags += " --trials 16 --folds 2 --inner-folds 3 --features composition"
    kill_midway(["train", "pah-bp", *flags.split()], tmp_path, ".checkpoints/fits/0*", 8)
    resumed = train("pah-bp", None, **options, out=tmp_path)
    unbroken = train("pah-bp", None, **options)
    pd.testing.assert_frame_equal(resumed.trials, unbroken.trials)
    assert resumed.metrics == unbroken.metrics


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import qsprcore\nprint(len(qsprcore.featurize('pah-bp', 'composition').results))"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("61\n", "")
