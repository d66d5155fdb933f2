"""A driver, a scheduler and two workers that share a network, certificates and a bucket."""

import io
import sys
from contextlib import ExitStack

import pandas as pd
import pytest

from qsprcore.engine.tls import write_certificates

pytestmark = pytest.mark.slow

TRAIN = ["--target", "tm_K", "--features", "composition", "--model", "xgboost"]
TRAIN += ["--param", "n_estimators=50"]
UPLOAD = "import s3fs, sys; s3fs.S3FileSystem().pipe(sys.argv[1], sys.stdin.buffer.read())"
DOWNLOAD = """
import pandas, s3fs, sys
table = pandas.read_parquet(sys.argv[1].removeprefix("s3://"), filesystem=s3fs.S3FileSystem())
sys.stdout.buffer.write(table.to_parquet())
"""
WITHOUT_CERTIFICATE = """
import distributed, ssl, sys

class Bare(distributed.Security):
    def get_connection_args(self, role):
        context = ssl.create_default_context(cafile="/mnt/tls/ca.crt")
        context.check_hostname = False
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return {"ssl_context": context}

try:
    distributed.Client(sys.argv[1], security=Bare(), timeout=3)
except OSError as error:
    print("turned away", repr(error.__cause__))
"""


@pytest.fixture(scope="module")
def address(network, bucket, tmp_path_factory):
    driver, scheduler, *workers = network
    folder, address = tmp_path_factory.mktemp("cluster"), f"tls://{scheduler.ip}:8786"
    write_certificates(folder / "tls")
    driver.environment["QSPR_TLS"] = "/mnt/tls"
    for node in network:
        for file in (folder / "tls").iterdir():
            node.write(f"/mnt/tls/{file.name}", file.read_bytes())
    with ExitStack() as stack:
        up = ["up", "--workers", "0", "--host", "0.0.0.0"]  # as in deploy/
        commands = [up, *[["worker", address, "--workers", "1"]] * len(workers)]
        for node, command in zip(network[1:], commands, strict=True):
            log = folder / f"{node.ip}.log"
            stack.enter_context(node.daemon("qspr", "cluster", *command, log=log))
        waiting = "import sys\nfrom qsprcore.engine import connect\n"
        waiting += "while True:\n with connect(sys.argv[1]) as c:\n  if c.slots == 2: break"
        driver.run("timeout", "120", sys.executable, "-c", waiting, address)
        yield address


def test_training_and_screening_equal_a_local_run(
    network, bucket, address, samples, qspr, tmp_path
):
    driver = network[0]
    for file in samples.iterdir():
        driver.run(sys.executable, "-c", UPLOAD, f"{bucket}/{file.name}", content=file.read_bytes())

    def remote(*arguments):
        driver.run("qspr", *arguments, "--cluster", address)

    for run, inputs, outputs in ((remote, bucket, bucket), (qspr, samples, tmp_path)):
        model, screen = f"{outputs}/model", f"{outputs}/screen"
        run("train", f"{inputs}/training.csv", *TRAIN, "--out", model)
        run("screen", f"{inputs}/library.parquet", "--model", model, "--out", screen)
    for name in ("model/predictions.parquet", "screen/results"):
        fetched = driver.run(sys.executable, "-c", DOWNLOAD, f"{bucket}/{name}").stdout
        local = pd.read_parquet(tmp_path / name)
        pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(fetched)), local, check_exact=True)


def test_the_check_tells_a_shared_store_from_a_private_disk(network, bucket, address):
    driver, check = network[0], ["qspr", "cluster", "check", address]
    driver.write("/mnt/mine.csv", b"CCO")
    assert b"2 slots" in driver.run(*check, "--read", f"{bucket}/a", "--out", f"{bucket}/b").stdout
    assert b"does not see" in driver.run(*check, "--out", "/mnt/out", status=2).stderr
    assert b"cannot read" in driver.run(*check, "--read", "/mnt/mine.csv", status=2).stderr


def test_a_second_driver_is_refused_on_the_store(network, bucket):
    code = f"""
from qsprcore.engine import open_run
def opened(): return open_run("{bucket}/locked", label="", job={{}}, inputs={{}})
with opened(), opened(): pass
"""
    assert b"Another driver" in network[0].run(sys.executable, "-c", code, status=1).stderr


def test_clients_without_the_certificate_are_turned_away(network, address):
    driver = network[0]
    assert b"turned away" in driver.run(sys.executable, "-c", WITHOUT_CERTIFICATE, address).stdout
    driver.run("qspr", "cluster", "certs", "/mnt/other")
    other = ["env", "QSPR_TLS=/mnt/other", driver.command("qspr")[-1], "cluster", "check", address]
    assert b"Cannot connect" in driver.run(*other, status=1).stderr


def test_only_tls_is_served_beyond_loopback(network, address):
    for node in network[1:]:
        listening = [
            line.split()[3] for line in node.run("ss", "-Htln").stdout.decode().splitlines()
        ]
        beyond = [place for place in listening if not place.startswith("127.0.0.1:")]
        expected = "0.0.0.0" if node is network[1] else node.ip
        assert [place.partition(":")[0] for place in beyond] == [expected]
