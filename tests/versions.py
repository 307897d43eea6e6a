"""Versions of a live module that share most of their objects, and the judge of what is reused between them."""

import contextlib

import tvm_ffi

import docsifier as ds
from docsifier.bridges.tvm import from_tvm
from docsifier.bridges.tvm.builder import copied
from docsifier.bridges.tvm.following import Follower
from docsifier.bridges.tvm.installed import tvm
from docsifier.engine.print import script as careful
from docsifier.engine.print.reuse import Printer
from mutation import fields_of, key_of


class Judge:
    """Fails unless each module gives the text that the careful printer gives for a fresh conversion."""

    def __init__(self, **options):
        self.options = ds.Options().updated(**options)
        self.follow, self.script = Follower(), Printer(None, self.options)
        self.texts = []

    def __call__(self, module):
        self.texts.append(self.script(self.follow(module)))
        assert self.texts[-1] == careful.script(from_tvm(module), None, self.options), f"version {len(self.texts)}"

    def instrument(self):
        @tvm.instrument.pass_instrument
        class Judging:
            def run_after_pass(_self, module, _info):
                self(module)

        return Judging()


def _places(function):
    """The path to each statement, expression and list in a function, with what is there."""
    found, seen = [((), function)], set()
    for path, obj in found:
        if obj.__chandle__() not in seen and not key_of(obj).endswith("Var"):
            seen.add(obj.__chandle__())
            if isinstance(obj, tvm_ffi.Array):
                parts = enumerate(obj)
            else:
                parts = ((each.name, each.getter(obj)) for each in fields_of(obj) if each.name not in _LEFT_ALONE)
            found += [((*path, step), part) for step, part in parts if isinstance(part, _EDITED)]
    return found[1:]


_LEFT_ALONE = {"ty", "op", "attrs", "ret_ty"}
_EDITED = (tvm_ffi.Array, tvm.ir.Node)


def _with(obj, path, value):
    if not path:
        return value
    if isinstance(obj, tvm_ffi.Array):
        return [_with(each, path[1:], value) if at == path[0] else each for at, each in enumerate(obj)]
    return copied(obj, **{path[0]: _with(getattr(obj, path[0]), path[1:], value)})


def edited(module, rng):
    """With a part of one function dropped, moved, or replaced by another of its class. It is often ill-formed."""
    name, function = rng.choice(sorted(module.functions.items(), key=lambda pair: pair[0].name_hint))
    if not (places := _places(function)):
        return module
    statements = [each for each in places if each[0][-1] in ("seq", "bindings", "body", "blocks")]
    path, old = rng.choice(rng.choice([places, statements or places]))
    if not isinstance(old, tvm_ffi.Array):
        donors = [each for _, each in places if type(each) is type(old) or _are_statements(each, old)]
        new = rng.choice(donors)
    elif path[-1] in ("seq", "bindings", "blocks") and len(old):
        new = rng.choice([list(old)[1:], [*old, rng.choice(list(old))], rng.sample(list(old), len(old))])
    else:
        new = list(old)
    result = module.clone()
    with contextlib.suppress(TypeError):  # TVM checks some fields
        result.update_func(name, _with(function, path, new))
    return result


def _are_statements(*objects):
    return all(isinstance(each, tvm.tirx.Stmt) and not key_of(each).endswith("SBlock") for each in objects)


def judge_edits(module, rng, count):
    """Each edit is made to the original, or to the version before."""
    judge = Judge()
    module = module if isinstance(module, tvm.IRModule) else tvm.IRModule({"main": module})
    judge(current := module)
    for _ in range(count if len(module.functions) else 0):
        judge(current := edited(rng.choice([module, current, current]), rng))
    judge(module)
    return judge.texts
