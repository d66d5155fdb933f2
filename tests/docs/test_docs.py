"""The manual's commands and examples, taken from its pages."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from qsprcore.jobs import read_job

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))
    return [code for kind, code in found if kind == language]


def commands():
    for page in PAGES:
        for code in blocks(page, "") + blocks(page, "sh"):
            for line in re.findall(r"(?m)^qspr [^>&\n]*", code.replace("\\\n", "")):
                yield shlex.split(line, comments=True)


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Could not write" not in done.stderr
    return done.stdout


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_every_command_parses(parse, words):
    assert isinstance(parse(words[1:]), dict)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_example_job_is_valid(tmp_path):
    (tmp_path / "job.toml").write_text(blocks(ROOT / "docs/jobs.md", "toml")[0])
    assert read_job(tmp_path / "job.toml").screen.top == 100


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    output = run(["bash", "-ec", "\n".join(blocks(ROOT / "docs/tutorial.md", "sh"))], tmp_path)
    assert "element: training has no Se" in " ".join(output.split())
    assert pd.read_csv(tmp_path / "volatile.csv").hvap_pred.count() == 20_000


@pytest.mark.slow
def test_the_python_examples_as_a_script(tmp_path):
    (tmp_path / "script.py").write_text("\n".join(blocks(ROOT / "docs/python.md", "python")))
    assert float(run([sys.executable, "script.py"], tmp_path).split()[0]) < 10
