"""The structural diff against printing. Usage: python benchmarks/diffing.py LARGE_MODULE UNRELATED_MODULE"""

import re
import sys

from timing import best_of, report

import docsifier as ds
from docsifier.tools.files import read_source


def edited(text):
    """The text with one more binding, in the middle of its Relax code."""
    bindings = list(re.finditer(r"^( +)(\w+)(?:: .*)? = R\.call_tir.*\n", text, re.MULTILINE))
    middle = bindings[len(bindings) // 2]
    return f"{text[: middle.end()]}{middle[1]}extra = R.negative({middle[2]})\n{text[middle.end() :]}"


def chain(length, extra_at=None):
    lines = ["@R.function", "def main(v0: R.Tensor):"]
    operators = ["negative" if at == extra_at else "exp" for at in range(length + (extra_at is not None))]
    lines += [f"    v{at + 1} = R.{operator}(v{at})" for at, operator in enumerate(operators)]
    return ds.parse("\n".join([*lines, f"    return v{len(operators)}"]))


def against_printing(what, a, b, at_most, *, text=True):
    printing = best_of(2, lambda: (ds.script(a), ds.script(b)))
    diffing = best_of(2, lambda: str(ds.diff(a, b)) if text else ds.diff(a, b))
    return report(f"{what} ({diffing:.2f} s) / printing both", diffing / printing, at_most=at_most)


def main(large, unrelated):
    text = read_source(large).text
    module = ds.parse(text)
    one_edit, other = ds.parse(edited(text)), ds.parse(read_source(unrelated).text)
    short, long = ([chain(n), chain(n, n // 2)] for n in (1000, 10_000))
    growth = best_of(2, lambda: ds.diff(*long)) / best_of(2, lambda: ds.diff(*short))
    results = [
        against_printing("one edit", module, one_edit, 2, text=False),
        against_printing("one edit, with its text", module, one_edit, 3),
        against_printing("unrelated modules", module, other, 5, text=False),
        against_printing("unrelated modules, with the text", module, other, None),
        report("an insertion in a chain of 10,000 / in one of 1,000", growth, at_most=15),
    ]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
