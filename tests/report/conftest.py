import base64
import html
import re

import pandas as pd
import pytest

import qsprcore

HOSTILE = '<script>alert("x")</script><img src=x onerror=alert(1)> $a_{b$ {{7*7}}'


class Page:
    """A written page: its `source`, its visible `text`, and each image's SVG by its `alt`."""

    def __init__(self, run, name="report.html"):
        self.source = run.folder.read(name).decode()
        body = self.source.partition("<body>")[2]
        self.text = " ".join(html.unescape(_without_tags(body)).split())
        found = re.findall(r'<img src="data:image/svg\+xml;base64,(.*?)" alt="(.*?)">', body)
        self.images = {html.unescape(alt): base64.b64decode(data).decode() for data, alt in found}


def _without_tags(markup):
    return re.sub(r"<[^>]*>", " ", re.sub(r"</?(?:b|span|code)\b[^>]*>", "", markup))


@pytest.fixture(scope="session")
def page():
    return Page


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="module")
def run(warm_cluster, tmp_path_factory):
    return lambda **job: qsprcore.run(job, out=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def hostile_run(run, melting_points):
    """Trains and screens with markup and `$` wherever a user can put text."""
    data = melting_points[:60].rename(columns={"tm_K": HOSTILE})
    data["$own<b>"] = data[HOSTILE] // 50
    data.loc[0, "smiles"] = "C<b>C"
    data.loc[1, "smiles"] = data.smiles[2]
    data.loc[1, "$own<b>"] = data["$own<b>"][2]
    library = pd.DataFrame(
        {
            "name": [HOSTILE, "=1+1", "bad"],
            "smiles": ["CCO |$<script>;;$|", "CCCCN", "<i>"],
            "$own<b>": [5, 6, 7],
        }
    )
    train = {
        "data": data,
        "target": HOSTILE,
        "unit": "$<u>\x07",
        "model": "mlr",
        "features": ["composition", "$own<b>"],
        "select": "heuristic:size=3",
        "holdout": 0.2,
        "compare": {HOSTILE: {"model": "tree", "leaky": True}},
        "published": [{"source": HOSTILE, "figures": {"mae": 1.5, "<q>": 2}}],
    }
    return run(description=HOSTILE, train=train, screen={"library": library})
