"""What passes and instruments cost on a large module.

Usage: python benchmarks/passes.py MODULE.tvmscript   (a module of about 1 MB, with many functions)
"""

import sys
from pathlib import Path

from timing import best_of, in_turns, report

import docsifier as ds
from docsifier import passes

TINY = "@I.ir_module\nclass Module:\n    @T.prim_func\n    def f():\n        T.evaluate(0)\n"


def repeated(times, work, *arguments):
    def run():
        for _ in range(times):
            work(*arguments)

    return run


def extended(mod, name):
    """A pass that adds a statement to one function."""
    statement = ds.parse(TINY)["f"].body[0]

    @passes.function_pass
    def extend(func, mod, ctx):
        return ds.replace(func, body=(statement, *func.body)) if func.name == name else func

    context = passes.PassContext(instruments=[passes.PrintAfterChange(sink=len)])
    return best_of(7, repeated(3, extend, mod, context)) / 3


def main(path):
    large, tiny = ds.parse(Path(path).read_text(encoding="utf-8")), ds.parse(TINY)
    nothing = passes.Sequential([passes.module_pass(lambda mod, ctx: mod, name="nothing")])
    watched = passes.PassContext(instruments=[passes.PrintAfterChange(sink=len), passes.VerifyEach()])

    def large_to_tiny(work):
        on_large, on_tiny = in_turns(7, repeated(2_000, work, large), repeated(2_000, work, tiny))
        return on_large / on_tiny

    met = [
        report(f"{what}: large module / tiny module", large_to_tiny(work), at_most=1.5)
        for what, work in (
            ("no-op pass", nothing),
            ("no-op pass, printing changes and verifying", lambda mod: nothing(mod, watched)),
            ("span builder, switched off", lambda mod: passes.SpanBuilder(mod).fill(mod)),
        )
    ]
    printing = best_of(3, lambda: ds.script(large, show_meta=False))
    sizes = {name: len(ds.script(func, show_meta=False)) for name, func in passes.functions_of(large).items()}
    names = sorted(sizes, key=sizes.get)
    for which, name, target in (("median", names[len(names) // 2], 5), ("largest", names[-1], None)):
        what = f"printing all / printing a change to the {which} function ({sizes[name] / sum(sizes.values()):.1%})"
        met.append(report(what, printing / extended(large, name), at_least=target))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
