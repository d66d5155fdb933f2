"""report.html and qmrf.html, made from nothing but the files of a run."""

from qsprcore.results import Result

REPORT = "report.html"
QMRF = "qmrf.html"
DETAILS = "details.json"
SCREEN_DETAILS = "screen_details.json"
DRAWN_HITS = 10


def write_report(result: Result) -> None:
    """Write the report of a finished run, and its QMRF if it trained a model."""
    from qsprcore.report.pages import render

    pages = render(result, [QMRF, REPORT] if result.is_trained else [REPORT])
    for name, page in pages.items():
        result.folder.write(name, page.encode(errors="replace"))
