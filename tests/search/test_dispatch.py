import os
import sys

import cloudpickle
import numpy as np

from qsprcore.engine import Checkpoints
from qsprcore.predictor import Recipe
from qsprcore.search.tasks import Score
from qsprcore.storage import Folder
from qsprcore.validation.splits import Fold
from qsprcore.workflows.dispatch import Dispatcher


class Logged(Score):
    """Notes each run in a file. Number 13 kills its process."""

    def run(self, log):
        [number] = self.fold.valid.tolist()
        if number == 13:
            os.abort()
        with log.open("a") as file:
            print(number, file=file)
        return [number]


def dispatch(cluster, folder, *lists):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    results = []

    def plan(numbers):
        folds = [Fold(np.arange(0), np.array([number])) for number in numbers]
        results.append((yield [Logged((Recipe((), "any"),), fold) for fold in folds]))

    checkpoints = Checkpoints(Folder(folder / "kept"), lambda: None)
    Dispatcher(cluster, checkpoints).run(folder / "log", map(plan, lists))
    return results, list(map(int, (folder / "log").read_text().split()))


def test_no_task_runs_twice_within_a_run_or_after_a_resume(warm_cluster, tmp_path):
    dispatch(warm_cluster, tmp_path, range(20, 120), range(70, 170))
    assert len(list((tmp_path / "kept").iterdir())) < 75, "tiny tasks should go in batches"
    [results], log = dispatch(warm_cluster, tmp_path, range(20, 200))
    assert results == [[number] for number in range(20, 200)]
    assert sorted(log) == list(range(20, 200))


def test_a_crash_fails_only_its_own_trial(warm_cluster, tmp_path):
    [results], _ = dispatch(warm_cluster, tmp_path, range(60))
    assert "SIGABRT" in results.pop(13)[0]["error"]
    assert results == [[number] for number in range(60) if number != 13]
