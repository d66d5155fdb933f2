import os
import sys

import psutil
import pytest

from qsprcore.engine import connect
from qsprcore.engine.head_start import head_start


@pytest.fixture
def new_children():
    before = set(psutil.Process().children())
    return lambda: [child for child in psutil.Process().children() if child not in before]


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "heavy_library.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    return "heavy_library"


def first_task(module):
    with connect(workers=1) as cluster, cluster.pool() as pool:
        pool.submit(None, lambda: (os.getpid(), module in sys.modules))
        return dict(pool)[None]


def test_the_first_task_gets_the_warm_child(module, new_children):
    with head_start(module, "local"):
        [spare] = new_children()
        assert first_task(module) == (spare.pid, True)
    assert not new_children()


def test_a_spare_that_is_killed_or_cannot_import_costs_no_task(module, new_children):
    with head_start(module, "local"):
        new_children()[0].kill()
        assert first_task(module)[1] is False
    with head_start("no_such_module", "local"):
        [spare] = new_children()
        assert first_task(module) == (spare.pid, False)


def test_a_job_that_is_refused_leaves_no_spare(module, new_children):
    with pytest.raises(KeyError), head_start(module, "local"):
        raise KeyError(new_children()[0])
    assert not new_children()


@pytest.mark.parametrize(("name", "cluster"), [("os", "local"), ("heavy_library", "slurm")])
def test_no_spare_starts_where_it_would_not_help(new_children, name, cluster):
    with head_start(name, cluster):
        assert not new_children()
