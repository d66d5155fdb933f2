import errno
import json
import time
import uuid

import pytest

from qsprcore.engine import Interrupted, lock, open_run, read_record
from qsprcore.errors import InputError, QsprError
from qsprcore.storage import Folder

JOB = {"seed": 7, "model": {"depth": 3}, "features": ("morgan",)}


@pytest.fixture(params=["disk", "object store"])
def out(request, tmp_path):
    on_disk = request.param == "disk"
    return Folder(tmp_path / "my run" if on_disk else f"memory://runs/{uuid.uuid4().hex}")


def opened(out, job=JOB, data="abc"):
    return open_run(out, label="test", job=job, inputs={"data": data})


def interrupt(out):
    with pytest.raises(Interrupted, match="same command with --out"), opened(out) as run:
        run.checkpoints("trials").update({"a": (1, 2)})
        run.checkpoints("trials").update({"b": 0.1, "a": (3, 4)})
        raise KeyboardInterrupt


def claim(out, heartbeat, number=4):
    holder = {"process_table": "far away", "host": "node9", "pid": 1, "heartbeat": heartbeat}
    out.write_json(f".driver-{number}.json", holder)


def test_a_run_resumes_and_is_then_left_alone(out):
    interrupt(out)
    assert read_record(out)["status"] == "failed"
    with opened(out) as run, run.timed("fit"):
        assert not run.finished
        assert read_record(out)["status"] == "running"
        assert dict(run.checkpoints("trials")) == {"a": [3, 4], "b": 0.1}
        run.record["rows"]["in"] = 5
    record = read_record(out)
    assert (record["status"], record["error"]) == ("done", None)
    assert {"qsprcore", "python", "rdkit", "xgboost", "scikit-learn"} <= set(record["versions"])
    assert list(record["timings"]) == ["fit"]
    with opened(out) as run:
        assert run.finished
        assert run.record["rows"] == {"in": 5}
        run.record["rows"] = {}
        run.save()
    assert read_record(out) == record
    assert out.names() == ["run.json"]


def test_a_change_is_named(out):
    interrupt(out)
    changed = JOB | {"model": {"depth": 4}}
    with pytest.raises(InputError, match=r"model\.depth was 3 and is now 4"), opened(out, changed):
        pass
    with pytest.raises(InputError, match="input data has changed"), opened(out, data="xyz"):
        pass
    record = read_record(out)
    out.write_json("run.json", record | {"versions": {"rdkit": "2020.3"}})
    with pytest.raises(InputError, match=r'rdkit was "2020\.3"'), opened(out):
        pass


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.tex", "", "neither empty nor a run"),
        ("run.json", "[]", "not the record of a qsprcore run"),
        ("run.json", json.dumps({"format_version": 2}), "Upgrade"),
    ],
)
def test_someone_elses_folder_is_untouched(out, name, content, message):
    out.write(name, content.encode())
    with pytest.raises(InputError, match=message), opened(out):
        pass
    assert out.names() == [name]


def test_new_folders_differ_and_stay_under_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        with open_run(None, label="../a b", job={}, inputs={}):
            pass
    assert len(list(tmp_path.glob("runs/*a-b*/run.json"))) == 2


def test_a_full_disk_says_how_to_resume(out):
    with pytest.raises(QsprError, match=r"No space left.*\nTo resume"), opened(out):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_second_driver_is_refused(out):
    with opened(out):
        with pytest.raises(InputError, match="Another driver"), opened(out):
            pass
        assert read_record(out)["status"] == "running"


def test_a_killed_drivers_run_is_taken_over(tmp_path, script):
    driver = script("""
        import time
        from qsprcore.engine import open_run
        with open_run("out", label="", job={}, inputs={}) as run:
            run.checkpoints("done").update({"a": 1})
            open("out/.part.123.tmp", "w").close()
            print(flush=True)
            time.sleep(600)
    """)
    driver.stdout.readline()
    driver.kill()
    driver.wait()
    with open_run(tmp_path / "out", label="", job={}, inputs={}) as run:
        assert dict(run.checkpoints("done")) == {"a": 1}
    assert run.folder.names() == ["run.json"]


def test_another_hosts_driver_is_judged_by_its_heartbeat(out, monkeypatch):
    claim(out, time.time())
    with monkeypatch.context() as patch:
        patch.setattr(lock.time, "sleep", lambda _: claim(out, time.time()))
        with pytest.raises(InputError, match="on node9"), opened(out):
            pass
    claim(out, time.time() - lock.STALE_SECONDS)
    with opened(out) as run:
        assert not run.finished


def test_a_driver_that_lost_its_lock_stops_without_writing(out, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.02)
    with pytest.raises(QsprError, match="taken over"), opened(out):
        claim(out, time.time())
        for _ in range(2000):
            time.sleep(0.01)
        pytest.fail("The driver went on.")
    assert read_record(out)["status"] == "running"
    assert out.has(".driver-4.json")
