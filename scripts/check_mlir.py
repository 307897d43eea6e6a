"""Take MLIR files to script and back, with mlir-opt-22 as the judge: it must print the same generic form for both.

Usage: python scripts/check_mlir.py FILE_OR_FOLDER...

The files that mlir-opt-22 refuses, or finds empty, are left out. The others are tried as they are written, and as it
prints them in custom syntax and in generic form. `check` must find no fault in any, and each must equal a copy with
other names: one that a pattern renames and, if mlir-opt-22 printed it, one that it prints with unique names.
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

FORMS = {"written": None, "custom": [], "generic": ["--mlir-print-op-generic"]}
EMPTY = '"builtin.module"() ({\n^bb0:\n}) : () -> ()'
_NAME = re.compile(r'"(?:[^"\\\n]|\\.)*"|//.*|([%^])(\d+|[A-Za-z$._-][\w$.-]*)')


def printed(text: str, *flags: str) -> str:
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--split-input-file", *flags]
    done = subprocess.run(command, input=text.encode(errors="surrogateescape"), capture_output=True)
    return "" if done.returncode else done.stdout.decode(errors="surrogateescape")


def generic(text: str) -> list[str]:
    pieces = map(str.strip, re.split(r"(?m)^// -----$", printed(text, "--mlir-print-op-generic")))
    return [each for each in pieces if each not in ("", EMPTY)]


def renamed(text: str) -> str:
    names: dict[str, str] = {}
    return _NAME.sub(lambda each: each[1] + names.setdefault(each[2], f"n{len(names)}") if each[1] else each[0], text)


def problems_with(text: str, copies: list[str], expected: list[str]) -> Iterator[tuple[str, str]]:
    written = []
    try:
        snippets = ds.extract(text, filename="input.mlir")
        for copy in (ds.extract(each, filename="copy.mlir") for each in copies):
            if len(copy) != len(snippets) or not all(ds.equal(a.ir, b.ir) for a, b in zip(snippets, copy, strict=True)):
                yield "unequal", "a renamed copy is not equal"
        for snippet in snippets:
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
        for form, flags in FORMS.items() if expected else ():
            each = text if flags is None else printed(text, *flags)
            copies = [renamed(each), *([] if flags is None else [printed(text, *flags, "--mlir-print-unique-ssa-ids")])]
            if judged := expected if each is text else generic(each):
                counts[form, "tried"] += 1
                for kind, problem in dict(reversed(list(problems_with(each, copies, judged)))).items():
                    counts[form, kind] += 1
                    print(f"{path}, {form}: {problem}", flush=True)
    for form in FORMS:
        tried, changed, unequal, faulted = (counts[form, kind] for kind in ("tried", "changed", "unequal", "faulted"))
        same = f"{tried - changed} come back the same, {tried - unequal} equal their renamed copies"
        print(f"{form}: of {tried} files, {same}, and check finds a fault in {faulted}")
    return int(any(kind != "tried" for _, kind in counts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
