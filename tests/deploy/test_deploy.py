"""Offline checks of deploy/. No container engine or Kubernetes is needed, or tried."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from qsprcore.engine.profiles import load_profile
from qsprcore.engine.tls import FILES
from qsprcore.jobs import read_job

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())
MANIFESTS = [DEPLOY / "kubernetes" / name for name in KUSTOMIZATION["resources"]]
TEXTS = [*DEPLOY.glob("s*/*"), *DEPLOY.rglob("*.yaml")]
IN_TEXT = re.compile(r"(?m)^(?:#\s{2,}|exec |ExecStart=\S*/)?(qspr [^>#\n]*)")


def documents(path):
    return list(yaml.safe_load_all(path.read_text()))


def values_of(key, node):
    if isinstance(node, dict):
        yield from [node[key]] if key in node else values_of(key, list(node.values()))
    elif isinstance(node, list):
        for item in node:
            yield from values_of(key, item)


def commands():
    for path in [DEPLOY / "compose.yaml", *MANIFESTS]:
        yield from values_of("command", documents(path))
    yield json.loads(re.search(r"CMD (.*)", (DEPLOY / "Dockerfile").read_text())[1])
    for path in TEXTS:
        yield from map(shlex.split, IN_TEXT.findall(path.read_text().replace("\\\n", "")))


@pytest.mark.parametrize("words", [w for w in commands() if "--help" not in w], ids=" ".join)
def test_every_command_parses(parse, words):
    assert words[0] == "qspr"
    parameters = parse(words[1:])
    if "job" in parameters:
        settings = dict(setting.split("=", 1) for setting in parameters["settings"] or ())
        assert read_job(parameters["job"], settings).train


def test_each_schedule_has_a_command():
    assert sum("retrain" in words for words in commands()) >= 4


@pytest.mark.parametrize("path", MANIFESTS, ids=lambda path: path.name)
def test_manifests_are_strictly_valid(path):
    validator = pytest.importorskip("kubernetes_validate")
    for document in documents(path):
        assert validator.validate(document, validator.utils.latest_version(), strict=True)


def test_the_kubernetes_profile_fits_the_manifests():
    profile = load_profile("kubernetes")
    _, service = documents(DEPLOY / "kubernetes/scheduler.yaml")
    host, port = service["metadata"]["name"], service["spec"]["ports"][0]["port"]
    assert profile.address == f"tls://{host}:{port}"
    for pod in (pod for path in MANIFESTS for pod in values_of("containers", documents(path))):
        assert profile.tls in values_of("mountPath", pod)
    assert KUSTOMIZATION["secretGenerator"][0]["files"] == [f"tls/{name}" for name in FILES]


def test_the_compose_file_is_valid():
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose on the PATH")
    command = ["docker-compose", "-f", DEPLOY / "compose.yaml", "--profile", "*", "config"]
    resolved = subprocess.run(command, check=True, capture_output=True).stdout
    assert list(values_of("ports", yaml.safe_load(resolved))) == []


def test_the_image_copies_what_exists_and_is_not_root():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    copied = [name for line in re.findall(r"COPY (\w.*) ", dockerfile) for name in line.split()]
    allowed = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert [name for name in copied if not (ROOT / name).exists()] == []
    assert [name for name in copied if f"!{name}" not in allowed] == []
    assert re.search(r"(?m)^USER [1-9]", dockerfile)


def test_the_batch_script_is_valid_shell():
    assert subprocess.run(["bash", "-n", DEPLOY / "slurm/retrain.sbatch"]).returncode == 0
