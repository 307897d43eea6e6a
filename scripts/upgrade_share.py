"""How much of a folder of classic or 0.26 printouts TVM 0.27 loads once `spelling="0.27"` has upgraded it.

    python scripts/upgrade_share.py [--failures] FOLDER...

Needs TVM 0.27, which evaluates what it loads, so give it only files that you trust.
"""

import argparse
from collections import Counter
from pathlib import Path

import tvm
import tvm.script

import docsifier

NOT_UPGRADED = "# not upgraded: "


def error_in_loading(text):
    """TVM's complaint, or None."""
    try:
        tvm.script.from_source(text)
    except Exception as error:
        return " ".join(str(error).split())[:400]
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--failures", action="store_true", help="say why each file does not load")
    arguments = parser.parse_args()
    print("| Folder | Files | Load as they are | Load once upgraded | Of the rest, say why |")
    print("|---|--:|--:|--:|--:|")
    for folder in arguments.folders:
        counts = Counter()
        for path in sorted(folder.rglob("*.tvmscript")):
            original = path.read_text("utf-8")
            text = docsifier.script(docsifier.parse(original), spelling="0.27")
            error, named = error_in_loading(text), NOT_UPGRADED in text
            counts.update(files=1, before=not error_in_loading(original), after=not error, named=bool(error) and named)
            if arguments.failures and (error or named):
                print(f"{path.name}{' (named)' * named}: {error}")
        print(f"| {folder.parent.name}/{folder.name} | {' | '.join(str(int(counts[key])) for key in counts)} |")


if __name__ == "__main__":
    main()
