import asyncio
import os
import signal
import sys
import time

import numpy as np
import psutil
import pytest

from qsprcore.engine import Crashed, connect
from qsprcore.engine.calls import KEPT_BYTES, KEPT_PARCELS, Label, surplus
from qsprcore.errors import InputError


def run(cluster, function, *arguments):
    with cluster.pool() as pool:
        pool.submit(None, function, *arguments)
        return dict(pool)[None]


def test_tasks_may_be_submitted_while_iterating(cluster):
    results = {}
    with cluster.pool() as pool:
        for n in range(20):
            pool.submit(n, pow, n, 2)
        for n, square in pool:
            results[n] = square
            if n < 20:
                pool.submit(n + 20, pow, n + 20, 2)
    assert results == {n: n**2 for n in range(40)}
    assert set(list(results)[:5]) < set(range(20))


def test_a_child_is_single_threaded_and_free_of_dask(cluster):
    def look():
        return os.getpid(), dict(os.environ), "distributed" in sys.modules

    pid, environment, has_dask = run(cluster, look)
    assert pid != os.getpid()
    assert not has_dask
    assert environment["OMP_NUM_THREADS"] == environment["TF_NUM_INTRAOP_THREADS"] == "1"
    assert environment["CUDA_VISIBLE_DEVICES"] == ""


def test_an_exception_keeps_its_type(cluster):
    def refuse():
        raise InputError("no such column")

    with pytest.raises(InputError, match=r"^no such column$"):
        run(cluster, refuse)
    with pytest.raises(ZeroDivisionError) as caught:
        run(cluster, divmod, 1, 0)
    assert "Traceback" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("deaths", "outcome"),
    [
        (["SIGSEGV"], "fine"),
        (["SIGSEGV"] * 2, Crashed("crashed the worker (SIGSEGV)")),
        (["SIGKILL"] * 4, "fine"),
        (["SIGKILL"] * 5, Crashed("crashed the worker (SIGKILL)")),
        (["SIGKILL", "SIGSEGV", "SIGKILL"], "fine"),
    ],
)
def test_a_task_is_blamed_for_two_crashes_or_five_kills(cluster, tmp_path, deaths, outcome):
    def die_in_turn():
        earlier = len(list(tmp_path.iterdir()))
        (tmp_path / str(earlier)).touch()
        if earlier < len(deaths):
            os.kill(os.getpid(), signal.Signals[deaths[earlier]])
        return "fine"

    assert run(cluster, die_in_turn) == outcome
    assert len(list(tmp_path.iterdir())) == len(deaths) + (outcome == "fine")


def test_leaving_a_pool_stops_its_running_tasks(cluster, tmp_path, ends):
    def linger():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    def await_the_other():
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)

    with cluster.pool() as pool:
        pool.submit("slow", linger)
        pool.submit("quick", await_the_other)
        assert next(iter(pool))[0] == "quick"
    assert ends(int(next(tmp_path.iterdir()).name))


def test_a_shared_value_is_unpickled_once_per_child_and_not_copied(cluster):
    def look(nested):
        matrix = nested["matrix"]
        return os.getpid(), id(matrix), matrix.flags.owndata, matrix.flags.aligned, matrix.sum()

    matrix = np.arange(1e5).reshape(100, -1)
    shared = cluster.share(matrix)
    with cluster.pool() as pool:
        for n in range(12):
            pool.submit(n, look, {"matrix": shared})
        seen = {result for _, result in pool}
    assert len(seen) == len({pid for pid, *_ in seen})
    assert {tuple(facts[2:]) for facts in seen} == {(False, True, matrix.sum())}


def test_a_released_value_leaves_the_children(cluster):
    def held():
        return set(sys.modules["__main__"].shared)

    shared = cluster.share([1, 2, 3])
    assert run(cluster, sum, shared) == 6
    assert shared.label.key in run(cluster, held)
    shared.release()
    assert shared.label.key not in run(cluster, held)


def test_more_shared_values_than_a_child_keeps(cluster):
    values = [cluster.share([n]) for n in range(KEPT_PARCELS + 3)]
    assert run(cluster, lambda *lists: sum(map(sum, lists)), *values) == sum(range(len(values)))
    assert [run(cluster, sum, values[n]) for n in (0, 1, -1)] == [0, 1, len(values) - 1]


def test_the_oldest_values_go_first_but_never_a_needed_one():
    large = [Label(name, ((0, KEPT_BYTES),)) for name in "abc"]
    assert surplus(large, needed=2) == large[:1]
    assert surplus(large, needed=0) == large[:2]


def test_the_local_cluster_is_tls_on_loopback_and_leaves_nothing(capfd):
    def listeners():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"}

    async def as_in_a_notebook():
        with connect(workers=3) as cluster:
            assert cluster.description.startswith("local, 3 slots")
            assert cluster.pool().crew.client.scheduler.address.startswith("tls://127.0.0.1")
            assert {address.ip for address in listeners() - before} == {"127.0.0.1"}
            return run(cluster, os.getpid)

    before, environment = listeners(), dict(os.environ)
    assert not psutil.pid_exists(asyncio.run(as_in_a_notebook()))
    assert listeners() == before
    assert dict(os.environ) == environment
    assert capfd.readouterr() == ("", "")


DRIVER = """
    import ctypes, os, sys
    from qsprcore.engine import Interrupted, connect, open_run
    assert "distributed" not in sys.modules

    def stick():
        print(os.getpid(), flush=True)
        ctypes.PyDLL(None).sleep(600)

    try:
        with open_run("out", label="x", job={}, inputs={}), connect() as c, c.pool() as pool:
            pool.submit(0, stick)
            list(pool)
    except Interrupted as error:
        print(error)
"""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stuck_child_ends_with_its_driver(script, stop, ends, tmp_path):
    driver = script(DRIVER)
    child = int(driver.stderr.readline())
    driver.send_signal(stop)
    output, noise = driver.communicate(timeout=60)
    assert ends(child)
    assert noise == ""
    if stop == signal.SIGTERM:
        assert f"--out {tmp_path / 'out'}" in output
