"""Whether what `docsifier fmt --spelling 0.27` accepts loads in TVM 0.27, for each program in some files or folders.

    python scripts/upgrade_share.py [--before] [--refused] PATH...

Exits with 1 if TVM refuses a program in which the upgrade names nothing. Needs TVM 0.27, whose parser runs
the programs as Python: give it only files that you trust.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import tvm
import tvm.script

import docsifier
from docsifier.dialects.tvmscript.upgrade import not_upgraded
from docsifier.tools.extract import Snippet, extract_file
from docsifier.tools.files import InputError

COLUMNS = ("Programs", "Load as they are", "Upgraded, and load", "Upgraded, and do not load", "Refused")
NOT_SCRIPTS = (".json.gz", ".tsv", "README.md")


def error_in_loading(text: str) -> str | None:
    """TVM's complaint."""
    try:
        tvm.script.from_source(text)
    except Exception as error:
        return " ".join(str(error).split())[:400] or type(error).__name__
    return None


def programs_in(path: Path, most_bytes: int) -> Iterator[Snippet]:
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if not file.is_file() or file.name.endswith(NOT_SCRIPTS):
            continue
        try:
            for snippet in extract_file(str(file)):
                if len(snippet.text) <= most_bytes:
                    yield snippet
                else:
                    print(f"{file}: skipped for its size", file=sys.stderr)
        except InputError:
            continue


def outcome_of(snippet: Snippet) -> tuple[str, str | None]:
    """Its column, and the reason if it does not load."""
    try:
        text = docsifier.script(snippet.ir, spelling="0.27")
    except docsifier.ParseError as error:
        return "Refused", error.message
    error = error_in_loading(text)
    if named := not_upgraded(snippet.ir):
        return "Refused", f"{named[0][1]} (TVM: {error or 'loads'})"
    return "Upgraded, and do not load" if error else "Upgraded, and load", error


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--before", action="store_true", help="also count what loads with no upgrade")
    parser.add_argument("--refused", action="store_true", help="say why each refused program is")
    parser.add_argument("--most-bytes", type=int, default=200_000, help="TVM takes minutes over larger programs")
    arguments = parser.parse_args()
    columns = [each for each in COLUMNS if arguments.before or each != "Load as they are"]
    print(f"| Path | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    failed = False
    for path in arguments.paths:
        counts: Counter[str] = Counter()
        for snippet in programs_in(path, arguments.most_bytes):
            column, reason = outcome_of(snippet)
            counts.update(["Programs", column])
            counts["Load as they are"] += arguments.before and not error_in_loading(snippet.text)
            if reason and (arguments.refused or column != "Refused"):
                print(f"{snippet.filename}:{snippet.line}: {column}: {reason}", file=sys.stderr)
        print(f"| {path.parent.name}/{path.name} | {' | '.join(str(counts[each]) for each in columns)} |", flush=True)
        failed = failed or counts["Upgraded, and do not load"] > 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
