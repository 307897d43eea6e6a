"""Take MLIR files to script and back, with mlir-opt-22 as the judge: it must print the same generic form for both.

Usage: python scripts/check_mlir.py FILE_OR_FOLDER...

The files that mlir-opt-22 refuses, or finds empty, are left out. The others are tried as they are written, and as it
prints them in custom syntax and in generic form. `check` must find no fault in any.
"""

import gzip
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import docsifier as ds
from docsifier.dialects import mlir

EMPTY = '"builtin.module"() ({\n^bb0:\n}) : () -> ()'


def printed(text: str, *flags: str) -> str:
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--split-input-file", *flags]
    done = subprocess.run(command, input=text.encode(errors="surrogateescape"), capture_output=True)
    return "" if done.returncode else done.stdout.decode(errors="surrogateescape")


def generic(text: str) -> list[str]:
    pieces = map(str.strip, re.split(r"(?m)^// -----$", printed(text, "--mlir-print-op-generic")))
    return [each for each in pieces if each not in ("", EMPTY)]


def problems_with(text: str, expected: list[str]) -> Iterator[tuple[str, str]]:
    written = []
    try:
        for snippet in ds.extract(text, filename="input.mlir"):
            again = ds.parse(ds.script(snippet.ir, strict=True), mlir.dialect)
            written.append(mlir.write(again))
            yield from (("faulted", str(fault)) for fault in ds.verify(snippet.ir))
            if not ds.equal(snippet.ir, again):
                yield "changed", "the script reads back as other IR"
    except ds.ParseError as error:
        yield "changed", f"does not read: {error}"
    if generic("// -----\n".join(written)) != expected:
        yield "changed", "mlir-opt prints something else"


def main(arguments: list[str]) -> int:
    paths = [each for given in map(Path, arguments) for each in (sorted(given.rglob("*.mlir*")) or [given])]
    counts = Counter[tuple[str, str]]()
    for path in paths:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        text = data.decode(errors="surrogateescape")
        expected = generic(text)
        forms = {"written": text, "custom": printed(text), "generic": "\n// -----\n".join(expected)} if expected else {}
        for form, each in forms.items():
            if judged := expected if each is text else generic(each):
                counts[form, "tried"] += 1
                for kind, problem in dict(reversed(list(problems_with(each, judged)))).items():
                    counts[form, kind] += 1
                    print(f"{path}, {form}: {problem}", flush=True)
    for form in ("written", "custom", "generic"):
        tried, changed, faulted = (counts[form, kind] for kind in ("tried", "changed", "faulted"))
        print(f"{form}: {tried - changed} of {tried} files come back the same; check finds a fault in {faulted}")
    return int(any(kind != "tried" for _, kind in counts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
