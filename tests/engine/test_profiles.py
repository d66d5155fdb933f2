import json
import re
import shlex
import signal
import stat
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qsprcore.cli.cluster import app
from qsprcore.engine.batch import example_scripts
from qsprcore.engine.profiles import Jobs, bundled_profiles, load_profile
from qsprcore.errors import InputError

SITE = """
account = "chem"
interface = "ib0"
setup = ["module load Python"]
scratch = "$TMPDIR/my files"
logs = "/shared/my logs"
[cpu]
cores = 4
memory = "8 GiB"
walltime = "1-02:00:00"
[gpu]
gpus = 2
partition = "gpu"
"""


def load(tmp_path, text):
    (tmp_path / "site.toml").write_text(text)
    return load_profile(str(tmp_path / "site.toml"))


@pytest.mark.parametrize("name", bundled_profiles())
def test_a_bundled_profile_is_valid_with_its_examples_switched_on(name, tmp_path):
    shown = CliRunner().invoke(app, ["show", name]).output
    assert name in CliRunner().invoke(app, ["list"]).output
    examples = re.sub(r"(?m)^# (?!scheduler_file)(\w+ = |\[)", r"\1", shown)
    assert load(tmp_path, examples).kind == load_profile(name).kind


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kind = "slrum"', "Did you mean 'slurm'"),
        ('kind = "slurm"\n[cpu]\ncoers = 2', "Did you mean 'cores'"),
        ('kind = "slurm"\n[cpu]\nwalltime = "4h"', "cpu.walltime = '4h': should be HH:MM:SS"),
        ('kind = "slurm"\n[cpu]\nmemory = 16', "cpu.memory = 16"),
        ('kind = "slurm"\naccount = "a\\ntouch b"', "account = "),
        ('kind = "pbs"\n[cpu]\nqos = "high"', "qos is for Slurm"),
        ('kind = "scheduler"', "either address or scheduler_file"),
        ("kind = ", "not a TOML file"),
    ],
)
def test_a_mistake_is_told_in_one_line(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load(tmp_path, text)
    assert "site.toml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_name_that_is_nothing():
    with pytest.raises(InputError, match="Did you mean 'slurm'"):
        load_profile("slurn")
    with pytest.raises(InputError, match=r"mine\.toml does not exist"):
        load_profile("mine.toml")


@pytest.mark.parametrize(
    ("kind", "for_cpu", "for_gpu"),
    [
        ("slurm", ["-A chem", "--mem=8192M", "-t 26:00:00"], ["--gres=gpu:2", "-p gpu"]),
        ("pbs", ["-A chem", "ncpus=4:mem=8192MB\n", "walltime=26:00:00"], [":ngpus=2", "-q gpu"]),
        ("sge", ["-P chem", "-pe smp 4", "h_rt=26:00:00"], ["gpu=2", "-q gpu"]),
    ],
)
def test_batch_scripts(tmp_path, kind, for_cpu, for_gpu):
    if not find_spec("dask_jobqueue"):
        pytest.skip("needs the slurm extra")
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    cpu, gpu = example_scripts(load(tmp_path, f'kind = "{kind}"{SITE}'))
    assert signal.getsignal(signal.SIGINT) == on_ctrl_c
    assert [text for text in [*for_cpu, '"/shared/my logs/'] if text not in cpu] == []
    assert [text for text in for_gpu if text not in gpu] == []
    *_, setup, command = cpu.splitlines()
    options = json.loads(shlex.split(command)[-1])
    assert setup == "module load Python"
    assert (options["slots"], options["gpus"], options["interface"]) == (4, 0, "ib0")
    assert options["scratch"] == "$TMPDIR/my files"
    assert 0.8 < options["lifetime"] / (26 * 3600) < 0.96


@pytest.mark.parametrize(
    ("slots", "jobs", "cores"), [(1, 1, 1), (8, 1, 8), (12, 2, 6), (96, 12, 8)]
)
def test_workers_are_slots(slots, jobs, cores):
    sized = Jobs(cores=8, memory="16 GB").with_slots(slots)
    assert (sized.max_jobs, sized.cores, sized.memory) == (jobs, cores, cores * 2 * 10**9)


def test_certificates_are_private_and_never_replaced(tmp_path):
    command = ["certs", str(tmp_path / "tls")]
    assert CliRunner().invoke(app, command).exit_code == 0
    key = Path(tmp_path, "tls", "tls.key")
    first = key.read_bytes()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert isinstance(CliRunner().invoke(app, command).exception, InputError)
    assert key.read_bytes() == first
