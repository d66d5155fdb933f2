"""Real services on this machine. Each fixture starts its own daemons and stops them by id."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from qsprcore.paths import bundled

QSPR = str(Path(sys.executable).with_name("qspr"))

SLURM_CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def require(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        pytest.skip(f"needs {', '.join(missing)} on the PATH")
    if os.geteuid():
        pytest.skip("needs root")


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def daemon(command, log, **options):
    with Path(log).open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


@pytest.fixture(name="until")
def until_fixture():
    return until


@pytest.fixture
def start(tmp_path):
    """Run `qspr` in the background, with its output in the process's `log` file."""
    with ExitStack() as stack:

        def launch(*arguments):
            log = Path(tempfile.mkstemp(".log", dir=tmp_path)[1])
            # A suite that runs in a shell's background would hand down its deafness to Ctrl-C.
            command = ["env", "--default-signal=INT", QSPR, *arguments]
            process = stack.enter_context(daemon(command, log, cwd=tmp_path))
            process.log = log
            return process

        yield launch


@pytest.fixture
def qspr(start):
    def run(*arguments, status=0):
        process = start(*arguments)
        assert process.wait(600) == status, process.log.read_text()
        return process.log.read_text()

    return run


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A folder with training.csv and library.parquet."""
    folder = tmp_path_factory.mktemp("samples")
    training = pd.read_csv(bundled("datasets") / "tm_open_notebook.csv")
    training.sample(1500, random_state=0).to_csv(folder / "training.csv", index=False)
    library = pd.read_csv(bundled("datasets") / "organics_20k.csv")
    pd.concat([library] * 2).to_parquet(
        folder / "library.parquet", row_group_size=2000, index=False
    )
    return folder


class Slurm:
    def jobs(self, states="all"):
        chosen = [] if states == "all" else ["-t", states]
        return output_of("squeue", "-h", "-o", "%i", *chosen).split()

    def cancel(self, job):
        subprocess.run(["scancel", job], check=True)


@pytest.fixture(scope="module")
def slurm():
    """A Slurm of one node with four cores, on loopback, which SLURM_CONF points to."""
    require("slurmctld", "slurmd", "sbatch", "munged")
    if not find_spec("dask_jobqueue"):
        pytest.skip("needs the slurm extra")
    with ExitStack() as stack:
        # munge wants a socket that everyone can reach, so not under pytest's private folder.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        home.chmod(0o755)
        for name in ("state", "spool", "munge"):
            (home / name).mkdir(mode=0o700 if name == "munge" else 0o755)
        ports = {"controller_port": free_port(), "node_port": free_port()}
        host = socket.gethostname().partition(".")[0]
        (home / "slurm.conf").write_text(SLURM_CONF.format(host=host, home=home, **ports))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        subprocess.run(["mungekey", "-c", "-k", home / "munge/key"], check=True)
        munged = ["munged", "-F", f"--key-file={home}/munge/key", f"--socket={home}/munge.sock"]
        munged += [f"--pid-file={home}/munge.pid", f"--seed-file={home}/munge/seed"]
        stack.enter_context(daemon(munged, home / "munged.log"))
        until((home / "munge.sock").exists)
        stack.enter_context(daemon(["slurmctld", "-D", "-c"], home / "slurmctld.log"))
        stack.enter_context(daemon(["slurmd", "-D"], home / "slurmd.log"))
        until(lambda: output_of("sinfo", "-h", "-o", "%T") == "idle")
        yield (running := Slurm())
        for job in running.jobs():
            running.cancel(job)
        until(lambda: not running.jobs())


@dataclass
class Node:
    """A network namespace with a private /mnt, held open by a sleeping process."""

    pid: int
    ip: str
    environment: dict

    def command(self, *arguments):
        program = QSPR if arguments[0] == "qspr" else arguments[0]
        entering = ["nsenter", "--target", self.pid, "--net", "--mount", "env", "-i"]
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        return list(map(str, [*entering, *variables, program, *arguments[1:]]))

    def run(self, *arguments, status=0, content=None):
        done = subprocess.run(self.command(*arguments), input=content, capture_output=True)
        assert done.returncode == status, (done.stdout + done.stderr).decode()
        return done

    def write(self, path, content):
        self.run("install", "-D", "/dev/stdin", path, content=content)

    def daemon(self, *arguments, log):
        return daemon(self.command(*arguments), log)


@pytest.fixture(scope="module")
def network():
    """Four nodes on a bridge in the first. None has a route to this machine or beyond it."""
    require("unshare", "nsenter", "ip")
    if subprocess.run(["unshare", "--net", "--mount", "true"], check=False).returncode:
        pytest.skip("may not create namespaces")
    if any(Path(path).resolve().is_relative_to("/mnt") for path in (sys.prefix, __file__)):
        pytest.skip("the nodes' private folder would hide an installation under /mnt")
    environment = {"PATH": os.environ["PATH"], "HOME": "/mnt", "TMPDIR": "/mnt"}
    # Another BLAS kernel would round the last digits differently.
    environment |= {name: value for name, value in os.environ.items() if "OPENBLAS" in name}
    holding = "mount -t tmpfs none /mnt && ip link set lo up && echo && exec sleep infinity"
    with ExitStack() as stack:
        nodes = []
        for number in range(1, 5):
            command = ["unshare", "--net", "--mount", "sh", "-c", holding]
            holder = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(holder.kill)
            assert holder.stdout.readline(), "the namespace did not start"
            nodes.append(Node(holder.pid, f"10.77.0.{number}", environment))
        hub, *others = nodes
        hub.run("ip", "link", "add", "net0", "type", "bridge")
        for node in others:
            wire = f"to{node.pid}"
            hub.run("ip", "link", "add", wire, "type", "veth", "peer", "net0", "netns", node.pid)
            hub.run("ip", "link", "set", wire, "master", "net0", "up")
        for node in nodes:
            node.run("ip", "address", "add", f"{node.ip}/24", "dev", "net0")
            node.run("ip", "link", "set", "net0", "up")
        yield nodes


@pytest.fixture(scope="module")
def bucket(network, tmp_path_factory):
    """The URL of a bucket on a SeaweedFS in the first node. Every node gets its keys."""
    require("weed")
    pytest.importorskip("s3fs")
    hub = network[0]
    hub.environment.update(
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test-secret",
        AWS_ENDPOINT_URL=f"http://{hub.ip}:8333",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
    )
    keys = {"accessKey": "test", "secretKey": "test-secret"}
    identity = {
        "name": "test",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    hub.write("/mnt/weed/s3.json", json.dumps({"identities": [identity]}).encode())
    server = ["nice", "weed", "server", "-s3", "-s3.config=/mnt/weed/s3.json", "-dir=/mnt/weed"]
    server += [f"-ip={hub.ip}", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    server += ["-volume.max=64", "-volume.preStopSeconds=0"]
    server += [f"-{part}.localSocket=/mnt/weed/{part}.sock" for part in ("filer", "s3")]
    create = (
        "import s3fs; fs = s3fs.S3FileSystem(); fs.makedirs('qspr', True); fs.pipe('qspr/a', b'a')"
    )
    with hub.daemon(*server, log=tmp_path_factory.mktemp("weed") / "weed.log"):
        command = hub.command(sys.executable, "-c", create)
        until(lambda: subprocess.run(command, capture_output=True).returncode == 0)
        yield "s3://qspr"
