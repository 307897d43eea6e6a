"""Tracing a log, against parsing its distinct dumps: `python benchmarks/tracing.py LOG`."""

import sys

from click.testing import CliRunner
from timing import best_of, report

import docsifier as ds
from docsifier.cli import cli
from docsifier.tools.extract import extract_file


def time_against_parsing(log):
    texts = {snippet.text for snippet in extract_file(log)}

    def trace():
        assert CliRunner().invoke(cli, ["trace", log, "--all"], catch_exceptions=False).exit_code == 0

    parsing = best_of(2, lambda: [ds.parse(text) for text in texts])
    ratio = best_of(2, trace) / parsing
    return report(f"trace --all, against parsing the {len(texts)} distinct dumps", ratio, at_most=5)


if __name__ == "__main__":
    sys.exit(not time_against_parsing(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
