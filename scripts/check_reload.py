"""Whether each saved object comes back from its text, as `to_tvm(parse(script(obj)))`.

    python scripts/check_reload.py [--foreign] FOLDER

The folder holds `*.json.gz` files of the installed TVM. An object with free variables is unequal even to its own copy,
so those are paired up. With --foreign, the `*.tvmscript` files there must load as they do in TVM's own parser, which
runs them. Exits with 1 if under 99% do.
"""

import argparse
import gzip
import sys
from collections import Counter
from pathlib import Path

import docsifier as ds
from docsifier.bridges.tvm import to_tvm
from docsifier.bridges.tvm.installed import ffi, tvm

SAME = "the same"


def verdict(ours, theirs, copy) -> str:
    if ffi.structural_equal(theirs, copy):
        pairing, outcome = False, SAME
    elif ffi.structural_equal(theirs, copy, map_free_vars=True):
        pairing, outcome = True, f"{SAME}, with free variables paired up"
    else:  # TVM compares the keys of a map by their addresses
        return f"{SAME} by docsifier's equality, as TVM's cannot tell" if ds.equal(ours, theirs) else "different"
    mismatch = ffi.get_first_structural_mismatch(ours, theirs, pairing)
    return outcome if mismatch is None else f"different at {str(mismatch[1])[-150:]}"


def reloaded(path: Path) -> str:
    saved = gzip.decompress(path.read_bytes()).decode()
    original = tvm.ir.load_json(saved)
    return verdict(to_tvm(ds.parse(ds.script(original, show_meta=True))), original, tvm.ir.load_json(saved))


def loaded(path: Path) -> str | None:
    text = path.read_text("utf-8")
    try:
        theirs, copy = (tvm.script.from_source(text) for _ in range(2))
    except Exception:
        return None
    return verdict(to_tvm(ds.parse(text)), theirs, copy)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--foreign", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take every Nth file")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.rglob("*.tvmscript" if arguments.foreign else "*.json.gz"))
    counts: Counter[str] = Counter()
    for path in [each for each in paths if each.parent.name != "large"][:: arguments.every]:
        try:
            outcome = loaded(path) if arguments.foreign else reloaded(path)
        except ValueError as error:
            outcome = f"refused: {str(error)[:300]}"
        if outcome is not None:
            counts[outcome if outcome.startswith(SAME) else "not the same"] += 1
            if not outcome.startswith(SAME):
                print(f"{path.relative_to(arguments.folder)}: {outcome}", flush=True)
    print("; ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return int(not counts or counts["not the same"] > counts.total() / 100)


if __name__ == "__main__":
    sys.exit(main())
