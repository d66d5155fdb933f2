"""SIGKILL at seeded random moments, to the driver, a worker or a worker's child."""

import random
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

pytestmark = pytest.mark.slow

KILLS = 10
SEARCH = ["--target", "tm_K", "--features", "composition", "--model", "xgboost", "--folds", "3"]
SEARCH += ["--inner-folds", "3", "--search", "optuna", "--trials", "30"]
SEARCH += ["--param", "n_estimators=200"]


def test_twenty_kills_lose_and_repeat_nothing(start, qspr, until, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("QSPR_TLS", str(tmp_path / "tls"))
    scheduler = start("cluster", "up", "--workers", "0", "--port", "0")
    until(lambda: "tls://" in scheduler.log.read_text())
    address, chance = scheduler.log.read_text().split()[-1], random.Random(0)

    def new_worker():
        return start("cluster", "worker", address, "--workers", "1")

    def harass(command, out, progress):
        def new_driver():
            return start(*command, "--cluster", address, "--out", out)

        def done_so_far():
            return len(list((tmp_path / out).glob(progress)))

        driver = new_driver()
        for _ in range(KILLS):
            before = done_so_far()
            until(lambda: done_so_far() > before or driver.poll() is not None)  # noqa: B023
            time.sleep(chance.uniform(0, 0.2))
            assert driver.poll() is None, driver.log.read_text()
            victim, which = chance.choice(["driver", "worker", "child"]), chance.randrange(2)
            if victim == "driver":
                driver.kill()
                driver = new_driver()
            elif victim == "worker":
                workers[which].kill()
                workers[which] = new_worker()
            else:
                for child in psutil.Process(workers[which].pid).children():
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
        assert driver.wait(600) == 0, driver.log.read_text()
        qspr(*command, "--out", f"unbroken-{out}")

    workers = [new_worker(), new_worker()]
    library, rows = tmp_path / "library.parquet", pd.read_parquet(samples / "library.parquet")
    small = rows[rows["smiles"].str.len() < 12]  # many quick chunks, to outlast the kills
    small.sample(400_000, replace=True, random_state=0).to_parquet(library, index=False)
    harass(["train", samples / "training.csv", *SEARCH], "model", ".checkpoints/*/*.json")
    harass(["screen", library, "--model", "model"], "screen", "results/part-*")
    for name in ("model/trials.parquet", "model/predictions.parquet", "screen/results"):
        broken, unbroken = (pd.read_parquet(tmp_path / f"{at}{name}") for at in ("", "unbroken-"))
        compared = unbroken.columns.drop("seconds", errors="ignore")
        pd.testing.assert_frame_equal(broken[compared], unbroken[compared], check_exact=True)
