"""Take MLIR files to script and back, with mlir-opt-22 as the judge: it must print the same generic form for both.

Usage: python scripts/check_mlir.py FILE_OR_FOLDER...

A file is cut at its `// -----` lines, and the pieces that mlir-opt-22 refuses are left out. Each piece is tried as it
is written, and as mlir-opt-22 prints it in custom syntax and in generic form.
"""

import gzip
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import docsifier as ds
from docsifier.dialects import mlir

SPLIT = "\n// -----\n"


def printed(text: str, *flags: str) -> str | None:
    command = ["mlir-opt-22", "--allow-unregistered-dialect", *flags]
    done = subprocess.run(command, input=text.encode(errors="surrogateescape"), capture_output=True)
    return None if done.returncode else done.stdout.decode(errors="surrogateescape")


def generic(text: str) -> str | None:
    return printed(text, "--mlir-print-op-generic")


def problem_with(text: str, expected: str | None) -> str | None:
    try:
        ir = mlir.read(text)
        again = ds.parse(ds.script(ir, strict=True), mlir.dialect)
    except ds.ParseError as error:
        return f"does not read: {error}"
    if not ds.equal(ir, again):
        return "the script reads back as other IR"
    if generic(mlir.write(again)) != expected:
        return "mlir-opt prints something else"
    faults = ds.verify(ir)
    return f"(sound, but) {faults[0]}" if faults else None


def problems_in(path: Path) -> dict[str, str | None]:
    """By form. Empty if mlir-opt takes nothing of the file."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    whole = data.decode(errors="surrogateescape")
    pieces = [each for each in re.split(r"(?m)^// -----$", whole) if re.search(r"(?m)^\s*[^\s/]", each)]
    found: dict[str, str | None] = {}
    for piece in pieces:
        if (expected := generic(piece)) is not None:
            for form, text in (("written", piece), ("custom", printed(piece)), ("generic", expected)):
                judged = expected if text is piece else text and generic(text)
                if text and judged and not found.get(form):
                    found[form] = problem_with(text, judged)
    return found


def main(arguments: list[str]) -> int:
    paths = [each for given in map(Path, arguments) for each in (sorted(given.rglob("*.mlir*")) or [given])]
    files, same, clean = Counter[str](), Counter[str](), Counter[str]()
    for path in paths:
        for form, problem in problems_in(path).items():
            files[form] += 1
            same[form] += problem is None or problem.startswith("(sound")
            clean[form] += problem is None
            if problem:
                print(f"{path}, {form}: {problem}", flush=True)
    for form, count in files.items():
        print(f"{form}: {same[form]} of {count} files come back the same; {clean[form]} with no fault reported")
    return int(same != files)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
