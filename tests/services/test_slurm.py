import os
import signal
import time

import pandas as pd
import pytest

from qsprcore.engine import connect, fleet
from qsprcore.errors import QsprError

pytestmark = pytest.mark.slow

SEARCH = ["--target", "tm_K", "--features", "composition", "--model", "xgboost", "--folds", "3"]
SEARCH += ["--inner-folds", "3", "--param", "max_depth=3,5", "--param", "learning_rate=0.05,0.1"]
SEARCH += ["--param", "n_estimators=200"]


@pytest.fixture
def profile(tmp_path):
    def write(top="", cpu=""):
        (tmp_path / "site.toml").write_text(f"""
            kind = "slurm"
            interface = "lo"
            logs = "{tmp_path}/worker logs"
            scratch = "{tmp_path}/scratch $SLURM_JOB_ID"
            {top}
            [cpu]
            cores = 1
            memory = "1500 MB"
            max_jobs = 2
            {cpu}
        """)
        return str(tmp_path / "site.toml")

    return write


def test_a_search_and_a_screen_outlive_a_cancelled_job(
    slurm, profile, samples, start, qspr, until, tmp_path
):
    commands = {
        "model": (["train", samples / "training.csv", *SEARCH], ".checkpoints/*/*.json"),
        "screen": (["screen", samples / "library.parquet", "--model", "model"], "results/part-*"),
    }
    for out, (command, progress) in commands.items():
        driver = start(*command, "--cluster", profile(), "--out", out)
        until(lambda: any((tmp_path / out).glob(progress)) or driver.poll())  # noqa: B023
        assert driver.poll() is None, driver.log.read_text()
        slurm.cancel(min(slurm.jobs("running"), key=int))
        assert driver.wait(600) == 0, driver.log.read_text()
        until(lambda: not slurm.jobs(), seconds=30)
        qspr(*command, "--out", f"local-{out}")
    for name in ("model/predictions.parquet", "screen/results"):
        on_slurm, local = (pd.read_parquet(tmp_path / f"{at}{name}") for at in ("", "local-"))
        pd.testing.assert_frame_equal(on_slurm, local, check_exact=True)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_no_job_and_no_key(slurm, profile, samples, start, until, tmp_path, stop):
    library = samples / "library.parquet"
    driver = start(
        "featurize", library, "--features", "rdkit", "--cluster", profile(), "--out", "a"
    )
    until(lambda: len(slurm.jobs("running")) == 2 or driver.poll())
    driver.send_signal(stop)
    assert driver.wait(60) == 1
    assert "same command with --out" in " ".join(driver.log.read_text().split())
    assert slurm.jobs("pending,running") == []
    assert {path.suffix for path in (tmp_path / "worker logs").iterdir()} == {".log"}


def test_jobs_follow_the_demand_and_retire_in_time(slurm, profile, until, monkeypatch):
    def job_of_task():
        time.sleep(1)
        return os.environ["SLURM_JOB_ID"]

    monkeypatch.setattr(fleet, "IDLE_SECONDS", 3)
    monkeypatch.setattr("qsprcore.engine.batch.LIFETIME_SHARE", (0.2, 0.2))
    with connect(profile(cpu='walltime = "00:01:00"')) as cluster, cluster.pool() as pool:
        assert cluster.description.endswith("up to 2 slots")
        for n in range(40):
            pool.submit(n, job_of_task)
        assert len({job for _, job in pool}) > 2
        until(lambda: len(slurm.jobs("pending,running")) == 1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"cpu": 'partition = "nowhere"'}, "refused the job.*nowhere"),
        ({"top": 'python = "/no/python"'}, "end before their worker connects.*worker logs"),
    ],
)
def test_a_mistake_ends_the_wait(slurm, profile, mistake, message):
    with pytest.raises(QsprError, match=message), connect(profile(**mistake)) as cluster:
        cluster.check()


def test_gpu_jobs_are_submitted_for_gpu_tasks(slurm, profile):
    """This Slurm has no GPU to give, and says so."""
    with connect(profile(cpu="[gpu]\ncores = 1\nmemory = '1 GB'")) as cluster:
        with cluster.pool() as pool:
            pool.submit("cpu", abs, -1)
            assert dict(pool) == {"cpu": 1}
        with pytest.raises(QsprError, match=r"no GPU worker.*gres"), cluster.pool() as pool:
            pool.submit("gpu", abs, -1, gpu=True)
            dict(pool)
