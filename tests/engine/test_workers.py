"""Clusters that someone else runs: labelled, late and lost workers."""

import os
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client, Worker

from qsprcore.engine import checks, connect, crew
from qsprcore.engine.hosting import host_cluster
from qsprcore.engine.profiles import LocalProfile
from qsprcore.engine.slots import stop_idle_children
from qsprcore.engine.tls import write_certificates
from qsprcore.engine.worker import worker_options
from qsprcore.errors import InputError, QsprError
from qsprcore.storage import Folder


class Site:
    def __init__(self, hosted, stack):
        self.hosted, self.stack = hosted, stack
        self.address = hosted.scheduler_address

    def add_worker(self, slots=1, gpus=0):
        async def start():
            options = worker_options(slots, gpus) | {"security": self.hosted.security}
            options["resources"] = {"GPU": gpus} if gpus else {}  # as `dask worker` would have
            return await Worker(self.address, host="127.0.0.1", **options)

        worker = self.hosted.sync(start)
        self.stack.callback(stop_idle_children, worker)
        self.stack.callback(self.hosted.sync, worker.close)
        return worker


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(crew, "CENSUS_SECONDS", 0.1)
    monkeypatch.setenv("QSPR_TLS", str(tmp_path / "tls"))
    write_certificates(tmp_path / "tls")
    with ExitStack() as stack:
        options = {"tls": tmp_path / "tls", "scheduler_file": str(tmp_path / "scheduler.json")}
        yield Site(stack.enter_context(host_cluster(LocalProfile(), 0, **options)), stack)


def devices(cluster, gpu):
    def device():
        time.sleep(0.05)
        return os.environ["CUDA_VISIBLE_DEVICES"], os.getpid()

    with cluster.pool() as pool:
        for n in range(12):
            pool.submit(n, device, gpu=gpu)
        return sorted(device for device, _ in {result for _, result in pool})


def test_gpu_tasks_get_one_device_each_and_others_stay_off(site, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    cpu_worker, gpu_worker = site.add_worker(), site.add_worker(gpus=2)
    with connect(site.address) as cluster:
        assert (cluster.slots, cluster.gpu_slots) == (1, 2)
        assert devices(cluster, gpu=False) == [""]
        assert devices(cluster, gpu=True) == ["3", "5"]
    assert cpu_worker.state.executed_count == gpu_worker.state.executed_count == 12


def test_waiting_cpu_tasks_go_to_a_worker_that_joins_later(site):
    first, _ = site.add_worker(), site.add_worker(gpus=1)
    with connect(site.address) as cluster:
        site.hosted.sync(first.close)
        threading.Timer(0.3, site.add_worker).start()
        assert devices(cluster, gpu=False) == [""]


@pytest.mark.parametrize("gpus", [0, 1])
def test_with_one_kind_of_worker_everything_runs(site, tmp_path, gpus):
    site.add_worker(gpus=gpus)
    with connect(str(tmp_path / "scheduler.json")) as cluster:
        assert devices(cluster, gpu=not gpus) == [""]


def test_the_callers_client_is_used_and_left_open(site):
    worker = site.add_worker(slots=2)
    with Client(site.hosted) as client:
        with connect() as cluster:
            assert devices(cluster, gpu=False) == ["", ""]
        assert worker.state.executed_count == 12
        assert client.submit(abs, -1).result() == 1


def test_a_job_without_workers_ends_with_a_message(site, tmp_path):
    profile = tmp_path / "impatient.toml"
    profile.write_text(f'kind = "scheduler"\naddress = "{site.address}"\nwait_seconds = 0.2')
    with pytest.raises(QsprError, match=r"no worker for 0\.2 s"), connect(str(profile)):
        pass
    worker = site.add_worker()
    with connect(str(profile)) as cluster:
        site.hosted.sync(worker.close)
        with pytest.raises(QsprError, match=r"no worker for 0\.2 s"):
            devices(cluster, gpu=False)


def test_a_lost_scheduler_ends_the_job(site):
    site.add_worker()
    with connect(site.address) as cluster:
        site.hosted.sync(site.hosted.scheduler.close)
        with pytest.raises(QsprError, match="scheduler was lost"):
            devices(cluster, gpu=False)


def test_a_task_and_its_shared_value_outlive_their_workers(site, tmp_path, script):
    worker = f"""
        from qsprcore.engine.worker import serve_worker
        serve_worker({site.address!r}, slots=1)
    """

    def preempted_once(matrix):
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getppid(), 9)
            time.sleep(600)
        return matrix.sum()

    site.hosted.scheduler.allowed_failures = 0
    script(worker), script(worker)
    matrix = np.arange(3e6)
    with connect(site.address) as cluster, cluster.pool() as pool:
        pool.submit("sum", preempted_once, cluster.share(matrix))
        assert dict(pool) == {"sum": matrix.sum()}
    assert site.hosted.scheduler.plugins["qsprcore-depot"].pieces == {}


def test_the_check_passes_and_leaves_nothing(site, tmp_path):
    site.add_worker()
    (tmp_path / "a.csv").write_text("CCO")
    with connect(site.address) as cluster:
        reads = [str(tmp_path / name) for name in ("a.csv", "*.csv", "tls")]
        cluster.check(reads, Folder(tmp_path / "out"))
        assert Folder(tmp_path / "out").names() == []
        with pytest.raises(InputError, match=r"b\.csv does not exist"):
            cluster.check([str(tmp_path / "b.csv")])


def test_the_check_names_what_a_worker_lacks(tmp_path):
    assert "but the driver has 1.0" in checks._version_problem({"rdkit": "1.0"})
    assert "has no sympy" in checks._version_problem({"sympy": "1.0"})
    (tmp_path / "a.csv").write_text("CCO")
    assert "sees another" in checks._read_problem({str(tmp_path / "a.csv"): 99})
    assert "cannot read" in checks._read_problem({str(tmp_path / "b.csv"): 3})
    assert "does not see what the driver" in checks._store_problem(str(tmp_path), "token")
