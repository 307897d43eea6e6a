"""What tracing a log costs: time against parsing its distinct dumps, and memory on a very large log.

python benchmarks/tracing.py tests/data/inputs/full_compile.log.gz
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner
from timing import best_of, report

import docsifier as ds
from docsifier.cli import cli
from docsifier.tools.extract import extract_file

MEGABYTE = 10**6


def time_against_parsing(log):
    texts = {snippet.text for snippet in extract_file(log)}

    def trace():
        assert CliRunner().invoke(cli, ["trace", log, "--all"], catch_exceptions=False).exit_code == 0

    parsing = best_of(2, lambda: [ds.parse(text) for text in texts])
    ratio = best_of(2, trace) / parsing
    return report(f"trace --all, against parsing the {len(texts)} distinct dumps", ratio, at_most=5)


def write_large_log(log, path, size, rounds_alike):
    """The log over and over. Every few rounds its functions get other names, so that its dumps are new ones."""
    dumps = [(snippet.label, snippet.text) for snippet in extract_file(log)]
    distinct, rounds = {}, 0
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            for label, text in dumps:
                text = re.sub(r"(?<=def )(\w+)", rf"\1_{rounds // rounds_alike}", text)
                distinct[hash(text)] = len(text)
                file.write(f"Print IR after: {label}\n{text}\n")
            rounds += 1
    return rounds * len(dumps), sum(distinct.values())


def memory(log, megabytes, rounds_alike):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.log")
        dumps, distinct = write_large_log(log, path, megabytes * MEGABYTE, rounds_alike)
        size = path.stat().st_size
        command = [sys.executable, "-m", "docsifier", "trace", str(path), f"--max-size={size}"]
        listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert f"{dumps:,} steps" in listing
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    sizes = f"a log of {size // MEGABYTE} MB, {distinct // MEGABYTE} MB of it distinct"
    what = f"peak memory ({peak // MEGABYTE} MB), against {sizes}"
    return report(what, peak / size, at_most=5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", help="a log of a whole compile")
    parser.add_argument("--megabytes", type=int, default=200, help="the size of the large log; 0 leaves it out")
    parser.add_argument("--rounds-alike", type=int, default=4, help="1 makes every repetition of the log distinct")
    arguments = parser.parse_args()
    met = [memory(arguments.log, arguments.megabytes, arguments.rounds_alike)] if arguments.megabytes else []
    met.append(time_against_parsing(arguments.log))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
