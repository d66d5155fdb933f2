import itertools
import os
import signal
import sys

import pyarrow as pa
import pytest

from qsprcore.errors import InputError, QsprError


def errors_of(tables, rows):
    """The failed rows, once it is certain that every other is there once, and right."""
    found = pa.concat_tables(tables).sort_by("n").to_pylist()
    assert [row["n"] for row in found] == list(range(rows))
    assert all(row["twice"] == (None if row["error"] else 2 * row["n"]) for row in found)
    return {row["n"]: row["error"] for row in found if row["error"]}


def test_only_the_guilty_rows_fail(cluster, toy):
    work = toy.Doubling({3: "crash", 12: "hang in C", 20: "raise", 39: "raise"}, seconds=1)
    chunks = [toy.Numbers(0, 10), toy.Numbers(10, 10), toy.Numbers(20, 20), toy.Numbers(40, 0)]
    assert errors_of([table for _, table in cluster.map_rows(work, chunks)], 40) == {
        3: "crashed the worker (SIGSEGV)",
        12: "exceeded the time limit of 1 s",
        20: "ValueError: odd valence",
        39: "ValueError: odd valence",
    }


def test_a_crash_that_does_not_recur_is_no_rows_fault(cluster, toy, tmp_path):
    work = toy.Doubling({0: str(tmp_path / "crashed")})
    [(_, table)] = cluster.map_rows(work, [toy.Numbers(0, 3)])
    assert (tmp_path / "crashed").exists()
    assert errors_of([table], 3) == {}


def test_kills_from_outside_are_no_rows_fault(cluster, toy, tmp_path):
    class Killed(toy.Doubling):
        def compute(self, rows):
            if (earlier := len(list(tmp_path.iterdir()))) < 4:
                (tmp_path / str(earlier)).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().compute(rows)

    [(_, table)] = cluster.map_rows(Killed({}), [toy.Numbers(0, 1)])
    assert errors_of([table], 1) == {}


def test_a_users_mistake_is_raised(cluster, toy):
    with pytest.raises(InputError, match="no such column"):
        list(cluster.map_rows(toy.Doubling({1: "input"}), [toy.Numbers(0, 5)]))


def test_a_crash_in_reading_blames_no_row(cluster, toy):
    class Unreadable(toy.Numbers):
        def read(self):
            os._exit(7)

    with pytest.raises(QsprError, match=r"reading or writing a chunk.*exit status 7"):
        list(cluster.map_rows(toy.Doubling({}), [Unreadable(0, 5)]))


def test_imports_do_not_count_against_the_limit(cluster, toy, tmp_path):
    for name in "abc":
        (tmp_path / f"slow_{name}.py").write_text("import time; time.sleep(0.4)")

    class Importing(toy.Doubling):
        def compute(self, rows):
            sys.path.append(str(tmp_path))
            for name in "abc":
                __import__(f"slow_{name}")
            return super().compute(rows)

    [(_, table)] = cluster.map_rows(Importing({}, seconds=1), [toy.Numbers(0, 1)])
    assert errors_of([table], 1) == {}


def test_chunks_are_drawn_only_as_they_are_done(cluster, toy):
    drawn = itertools.count()
    results = cluster.map_rows(toy.Doubling({}), (toy.Numbers(n, 1) for n in drawn))
    assert len(list(itertools.islice(results, 10))) == 10
    results.close()
    assert next(drawn) <= 10 + 3 * cluster.slots


@pytest.mark.slow
def test_a_crash_and_a_hang_among_a_hundred_thousand(cluster, toy):
    work = toy.Doubling({41_234: "crash", 47_777: "hang"})
    chunks = [toy.Numbers(first, 10_000) for first in range(0, 100_000, 10_000)]
    assert errors_of([table for _, table in cluster.map_rows(work, chunks)], 100_000) == {
        41_234: "crashed the worker (SIGSEGV)",
        47_777: "exceeded the time limit of 30 s",
    }
