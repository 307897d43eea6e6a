"""Record the names that TVM 0.27's script has, and the keywords that each takes, so that an upgrade can name the rest.

Run this under TVM 0.27; it writes printer/docsifier/dialects/tvmscript/tvm_names.json.
"""

import inspect
import json
from pathlib import Path

from tvm.script.parser import ir, relax, tirx

TARGET = Path(__file__).parents[1] / "printer/docsifier/dialects/tvmscript/tvm_names.json"
RELAX_GROUPS = ("builtin", "ccl", "dist", "grad", "image", "memory", "nn", "vision", "vm")


def keywords(value):
    """None if it is not certain that there are no others."""
    if not inspect.isfunction(value):
        return None
    parameters = inspect.signature(value, follow_wrapped=False).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    return " ".join(each.name for each in parameters if each.kind is not each.VAR_POSITIONAL)


def main():
    spaces = {"I": ir, "T": tirx, "R": relax, **{f"R.{group}": getattr(relax, group) for group in RELAX_GROUPS}}
    rows = [
        f'"{prefix}.{name}": {json.dumps(keywords(getattr(space, name)))}'
        for prefix, space in spaces.items()
        for name in sorted({*dir(space), *getattr(space, "__all__", ())})
        if not name.startswith("_")
    ]
    TARGET.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
