"""The structural diff against printing. Usage: python benchmarks/diffing.py LARGE_MODULE UNRELATED_MODULE"""

import re
import sys

from timing import in_turns, report

import docsifier as ds
from docsifier.tools.files import read_source


def middle_of(pattern, text):
    found = list(re.finditer(pattern, text, re.MULTILINE))
    return found[len(found) // 2]


def with_insertion(text):
    """One more binding, in the middle of the Relax code."""
    at = middle_of(r"^( +)(\w+)(?:: .*)? = R\.call_tir.*\n", text)
    return f"{text[: at.end()]}{at[1]}extra = R.negative({at[2]})\n{text[at.end() :]}"


def with_operands_swapped(text):
    """Only variables differ, so the two look alike."""
    at = middle_of(r"(?<== R\.call_tir)(\([\w.]+, \()(\w+), (\w+)", text)
    return f"{text[: at.start()]}{at[1]}{at[3]}, {at[2]}{text[at.end() :]}"


def with_other_constant(text):
    """In a kernel."""
    at = middle_of(r"T\.float32\(0\.0\)", text)
    return f"{text[: at.start()]}T.float32(1.0){text[at.end() :]}"


def with_new_function(text):
    return text.replace("class Module:\n", "class Module:\n    @R.function\n    def extra(x):\n        return x\n", 1)


def with_module_attribute(text):
    return text.replace("class Module:\n", 'class Module:\n    I.module_attrs({"extra": 1})\n', 1)


def chain(length, extra_at=None):
    lines = ["@R.function", "def main(v0: R.Tensor):"]
    operators = ["negative" if at == extra_at else "exp" for at in range(length + (extra_at is not None))]
    lines += [f"    v{at + 1} = R.{operator}(v{at})" for at, operator in enumerate(operators)]
    return ds.parse("\n".join([*lines, f"    return v{len(operators)}"]))


def against_printing(what, a, b, at_most, *, text=True):
    assert ds.diff(a, b)
    printing, diffing = in_turns(
        5, lambda: (ds.script(a), ds.script(b)), lambda: str(ds.diff(a, b)) if text else ds.diff(a, b)
    )
    return report(f"{what} ({diffing:.2f} s) / printing both", diffing / printing, at_most=at_most)


def main(large, unrelated):
    text = read_source(large).text
    module = ds.parse(text)
    other = ds.parse(read_source(unrelated).text)
    short, long = ([chain(n), chain(n, n // 2)] for n in (1000, 10_000))
    slow, quick = in_turns(5, lambda: ds.diff(*long), lambda: ds.diff(*short))
    results = [
        against_printing("one binding inserted, with the text", module, ds.parse(with_insertion(text)), 2),
        against_printing("two operands swapped, with the text", module, ds.parse(with_operands_swapped(text)), 2),
        against_printing("one constant changed, with the text", module, ds.parse(with_other_constant(text)), 2),
        against_printing("one function added, with the text", module, ds.parse(with_new_function(text)), 2),
        against_printing("one module attribute added, with the text", module, ds.parse(with_module_attribute(text)), 2),
        against_printing("unrelated modules", module, other, 5, text=False),
        against_printing("unrelated modules, with the text", module, other, None),
        report("an insertion in a chain of 10,000 / in one of 1,000", slow / quick, at_most=15),
    ]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
