"""Run the named benchmarks, or all, and put each one's table into its place in the docs."""

import os
import re
import sys
from pathlib import Path

from benchmarks import accuracy, faults, paths, screening, searching
from benchmarks.harness import SCRATCH, Table

DOCS = Path(__file__).parents[1] / "docs"
BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        screening.start_up,
        screening.screen,
        screening.featurize,
        screening.few_descriptors,
        screening.ten_million,
        faults.bad_molecules,
        searching.nested_search,
        searching.network,
        searching.embedding,
        searching.busy_slots,
        paths.featurizers,
        paths.learners,
        paths.formats,
        paths.interfaces,
        paths.large_training,
        accuracy.demo,
        accuracy.small_sets,
        accuracy.other_sets,
        accuracy.large_set,
        accuracy.against_chemprop,
    )
}


def markdown(table: Table) -> str:
    header, *rows = table
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        raise SystemExit(f"No benchmark {unknown.pop()}. There are: {', '.join(BENCHMARKS)}.")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    os.environ["QSPR_CACHE"] = str(SCRATCH / "cache")  # they empty it, so it must not be the user's
    for name in names or BENCHMARKS:
        text = markdown(BENCHMARKS[name]())
        print(f"{name}\n{text}", flush=True)
        place = re.compile(rf"(?<=<!-- {name} -->\n)(\|.*\n)*")
        for page in DOCS.glob("*.md"):
            content = page.read_text("utf-8")
            if found := place.search(content):
                page.write_text(content[: found.start()] + text + content[found.end() :], "utf-8")


main(sys.argv[1:])
