"""What types, roles and registered rules add, on a typed dialect of a user's."""

from __future__ import annotations

import docsifier as ds

typed = ds.Dialect("typed")


@typed.node
class Expr:
    pass


@typed.node(statement=True)
class Stmt:
    pass


@typed.node(variable=True)
class Name(Expr):
    hint: ds.Hint[str]
    type: str


@typed.node
class Op(Expr):
    name: str
    args: tuple[Expr, ...] = ()


@typed.node
class Def(Stmt):
    value: Expr
    name: ds.Def[Name]


@typed.node
class Do(Stmt):
    value: Expr


@typed.node
class Section(Stmt):
    body: ds.Scoped[tuple[Stmt, ...]]
    exports: ds.Export[tuple[Name, ...]]


@typed.node
class Proc(Stmt):
    name: ds.Global[Name]
    params: ds.Def[tuple[Name, ...]]
    body: ds.Scoped[tuple[Stmt, ...]]


def ops(ir, name):
    return [node for node in ds.walk(ir) if type(node) is Op and node.name == name]


def proc(params, *body):
    return Proc(Name("main", "proc"), params, body)


def candidates(program, test, **options):
    seen = []
    result = ds.reduce(program, lambda ir: seen.append(ir) or test(ir), **options)
    assert not any(map(ds.verify, seen))
    return result, seen


def test_a_use_goes_to_the_latest_variable_of_its_own_type():
    old, other, new = Name("old", "int"), Name("other", "float"), Name("new", "int")
    program = proc((), Def(Op("one"), old), Def(Op("pi"), other), Def(Op("two"), new), Do(Op("use", (new,))))
    result, seen = candidates(program, lambda ir: ops(ir, "one") and ops(ir, "pi") and ops(ir, "use")[0].args)
    rewired = next(ir for ir in seen if ops(ir, "use") and not ops(ir, "two") and ops(ir, "pi") and ops(ir, "one"))
    assert ops(rewired, "use")[0].args[0] is old
    assert not result.params


def test_with_no_variable_of_its_type_a_use_gets_a_parameter_of_that_type():
    given, made = Name("given", "float"), Name("made", "int")
    program = proc((given,), Def(Op("two", (given,)), made), Do(Op("use", (made,))))
    result, _ = candidates(program, lambda ir: ops(ir, "use")[0].args[0].type == "int")
    a = Name("a", "int")
    assert ds.equal(result, proc((a,), Do(Op("use", (a,)))))


def test_an_export_passes_to_another_variable_of_the_body():
    first, last = Name("first", "int"), Name("last", "int")
    section = Section((Def(Op("one"), first), Def(Op("step", (first,)), last)), (last,))
    result, _ = candidates(
        proc((), section, Do(Op("use", (last,)))),
        lambda ir: ops(ir, "use")[0].args[0] is ir.body[0].exports[0],
    )
    a = Name("a", "int")
    assert ds.equal(result, proc((), Section((Def(Op("one"), a),), (a,)), Do(Op("use", (a,)))))


def test_a_global_may_be_used_before_its_definition_and_after_its_removal():
    first, second = Name("first", "proc"), Name("second", "proc")
    program = (Proc(first, (), (Do(Op("call", (second,))),)), Proc(second, (), (Do(Op("work")),)))
    result, _ = candidates(program, lambda ir: ops(ir, "call")[0].args)
    assert ds.equal(result, (Proc(first, (), (Do(Op("call", (first,))),)),))
    both, _ = candidates(program, lambda ir: ops(ir[0].body, "call")[0].args[0] is ir[1].name)
    assert [each.name.hint for each in both] == ["a", "b"]


def test_patterns_offer_what_roles_cannot():
    rules = ds.Dialect("rules", includes=[typed])

    @rules.reduces(Op)
    def plain(node):
        if node.name == "fused_multiply_add":
            yield Op("multiply", node.args[:2])

    @rules.reduces(Do)
    def split(node):
        if node.value.name == "both":
            yield [Do(arg) for arg in node.value.args]

    def test(ir):
        return "multiply" in ds.script(ir) and ops(ir, "log")

    program = proc((), Do(Op("both", (Op("wrap", (Op("fused_multiply_add"),)), Op("wrap", (Op("log"),))))))
    assert ops(ds.reduce(program, test), "fused_multiply_add")
    result, _ = candidates(program, test, dialect=rules)
    assert ops(result, "multiply") and not ops(result, "wrap")


def test_a_pattern_is_applied_to_a_whole_range_at_once():
    rules = ds.Dialect("rules", includes=[typed])
    rules.reduces(Do)(lambda node: [Do(Op("nop"))])
    program = proc((), *[Do(Op("lengthy")) for _ in range(8)])
    result, seen = candidates(program, lambda ir: len(ir.body) == 8, dialect=rules)
    assert [len(ops(ir, "nop")) for ir in seen if len(ir.body) == 8][:2] == [0, 8]
    assert len(ops(result, "nop")) == 8


def test_a_mender_repairs_or_drops_candidates_before_they_are_tested():
    rules = ds.Dialect("rules", includes=[typed])
    rules.mends(Op)(lambda old, new: new if len(new.args) == len(old.args) else None)
    rules.mends(Proc)(lambda old, new: new if ops(new, "halt") else ds.replace(new, body=(*new.body, old.body[-1])))
    program = proc((), Do(Op("noise")), Do(Op("pair", (Op("x"), Op("y")))), Do(Op("halt")))
    result, seen = candidates(program, lambda ir: ops(ir, "pair"), dialect=rules)
    assert ds.equal(result, proc((), *program.body[1:]))
    assert all(ops(ir, "halt") for ir in seen)


def test_a_stand_in_takes_the_place_of_a_removed_variable():
    rules = ds.Dialect("rules", includes=[typed])
    rules.stands_in(Def)(lambda node, variable: [Op(f"undefined_{variable.type}")])
    x = Name("x", "int")
    program = proc((), Def(Op("make", (Op("y"),)), x), Do(Op("use", (x,))))
    result, _ = candidates(program, lambda ir: ops(ir, "use")[0].args, dialect=rules)
    assert ds.equal(result, proc((), Do(Op("use", (Op("undefined_int"),)))))
