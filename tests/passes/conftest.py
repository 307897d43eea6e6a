"""Every behaviour is tested on TVMScript and on a user's dialect, through one small vocabulary."""

from dataclasses import dataclass

import pytest

import docsifier as ds
import toy
from docsifier import passes
from docsifier.ir.span import Remarks
from docsifier.passes import config, registry

TVMSCRIPT = """\
@I.ir_module
class Module:
    @T.prim_func
    def first(a: T.int32):
        # about the first
        T.evaluate(a + 11)
        while a:
            T.evaluate(a + 12)

    @T.prim_func
    def second(b: T.int32):
        T.evaluate(b + 21)
"""


def _toy_program():
    def at(line, before=()):
        return ds.Span("input", line, 1, line, 20, Remarks(before) if before else None)

    def show(var, number, span):
        return toy.Print(toy.Add(var, toy.Num(number)), span=span)

    a, b = toy.Var("a"), toy.Var("b")
    body = (show(a, 11, at(3, ("#about the first",))), toy.While(a, (show(a, 12, at(5)),), span=at(4)))
    return toy.Program(
        (toy.Func("first", (a,), body, span=at(1)), toy.Func("second", (b,), (show(b, 21, at(7)),), span=at(6)))
    )


@dataclass
class Language:
    module: object
    dialect: object

    def numbers(self, ir):
        return [node.value for node in ds.walk(ir) if type(getattr(node, "value", None)) is int]

    def renumbered(self, ir, table):
        def visit(node):
            value = getattr(node, "value", None)
            return ds.replace(node, value=table[value]) if type(value) is int and value in table else node

        return ds.rewrite(ir, visit)

    def renumber(self, table, name="renumber", **info):
        """A function pass that replaces some literals."""
        return passes.function_pass(lambda func, mod, ctx: self.renumbered(func, table), name=name, **info)

    def unbind(self):
        """A function pass that uses a parameter of the other function."""

        def swap(func, mod, ctx):
            other = next(each for each in mod.functions if each.name != func.name)
            return ds.replace(func, body=func.body + other.body[:1])

        return passes.function_pass(swap, name="unbind")


@pytest.fixture(params=["tvmscript", "toy"])
def lang(request):
    if request.param == "toy":
        return Language(_toy_program(), toy.toy)
    return Language(ds.parse(TVMSCRIPT, filename="input"), None)


@pytest.fixture(autouse=True)
def own_registries():
    import docsifier.dialects.tvmscript.passes  # noqa: F401  (so that what it registers is not rolled back)

    saved = dict(registry._registered), dict(config._options)
    yield
    for table, content in zip((registry._registered, config._options), saved, strict=True):
        table.clear()
        table.update(content)


class Recorder(passes.PassInstrument):
    def __init__(self, log, name="", fails=(), vetoes=()):
        self.log, self.name, self.fails, self.vetoes = log, name, fails, vetoes

    def _note(self, hook, info=None):
        self.log.append(" ".join(filter(None, [self.name, hook, info and info.name])))
        if hook in self.fails:
            raise OSError(f"{self.name} {hook}")

    def enter_pass_ctx(self):
        self._note("enter")

    def exit_pass_ctx(self):
        self._note("exit")

    def should_run(self, mod, info):
        self._note("ask", info)
        return info.name not in self.vetoes

    def run_before_pass(self, mod, info):
        self._note("before", info)

    def run_after_pass(self, mod, info):
        self._note("after", info)

    def run_on_failure(self, mod, info, error):
        self._note("failure", info)


@pytest.fixture
def log():
    return []


@pytest.fixture
def recorder(log):
    return lambda *args, **keywords: Recorder(log, *args, **keywords)


@pytest.fixture
def step(log):
    """Makes a pass that logs its name and changes nothing."""
    return lambda name, **info: passes.module_pass(lambda mod, ctx: log.append(name) or mod, name=name, **info)


@pytest.fixture
def crash():
    @passes.module_pass
    def crash(mod, ctx):
        raise KeyError("boom")

    return crash
