"""A node is frozen, but its dicts and lists are not. What a pass does to them is printed and recorded."""

import docsifier as ds
from docsifier import passes
from docsifier.tools.trace import read_trace, record

MODULE = "@I.ir_module\nclass Module:\n    @T.prim_func\n    def f():\n        T.use(1)\n"


def test_a_keyword_that_a_pass_sets_in_place_is_printed():
    @passes.module_pass
    def mark(mod, ctx):
        mod["f"].body[0].value.keywords["marked"] = ds.parse("2")
        return mod

    log = []
    nothing = passes.module_pass(lambda mod, ctx: mod, name="nothing")
    context = passes.PassContext(instruments=[passes.PrintAfterAll(sink=log.append)])
    passes.Sequential([nothing, mark])(ds.parse(MODULE), context)
    assert ["marked=2" in text for text in log] == [False, True]


def test_a_function_that_a_pass_appends_in_place_is_recorded(tmp_path):
    @passes.module_pass
    def append(mod, ctx):
        mod.functions.append(ds.replace(mod["f"], name="g"))
        return mod

    module = ds.parse(MODULE)
    with record(tmp_path):
        append(ds.replace(module, functions=list(module.functions)))
    assert read_trace(tmp_path).steps[0].changes == {"g": "added"}
