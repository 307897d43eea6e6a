"""After k random edits, every edited statement is covered and at most 2k + 2 changes are reported."""

import random
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects.tvmscript.atoms import Const
from toy import Add, Func, Mul, Num, Print, Program, Set, Var, While

CORPUS = Path(__file__).parents[2] / "data" / "corpus"


def expression(rng, scope, depth=2):
    if not depth or rng.random() < 0.25:
        return rng.choice(scope) if rng.random() < 0.75 else Num(rng.randrange(3))
    return rng.choice([Add, Mul])(expression(rng, scope, depth - 1), expression(rng, scope, depth - 1))


def uniform(rng, scope):
    """Statements that differ in nothing but their variables are the hardest to pair."""
    return Add(rng.choice(scope[-4:]), rng.choice(scope))


def block(rng, scope, size, value, depth=2):
    scope, body = list(scope), []
    for _ in range(size):
        roll = rng.random()
        if roll < 0.1 and depth:
            body.append(While(value(rng, scope), block(rng, scope, rng.randint(1, 5), value, depth - 1)))
        elif roll < 0.25:
            body.append(Print(value(rng, scope)))
        else:
            body.append(Set(value(rng, scope), Var("v")))
            scope.append(body[-1].var)
    return tuple(body)


def statements(body, path, scope):
    scope = list(scope)
    for position, stmt in enumerate(body):
        yield path.item(position), stmt, list(scope)
        if isinstance(stmt, While):
            yield from statements(stmt.body, path.item(position).attr("body"), scope)
        elif isinstance(stmt, Set):
            scope.append(stmt.var)


def everything(program):
    for position, function in enumerate(program.functions):
        yield from statements(function.body, ds.Path.of(["functions", position, "body"]), function.params)


def edited(rng, program, k, value):
    """The program after k edits, with the statements that show them: old ones that went, and new ones."""
    mentions = [id(part) for node in ds.walk(program) if not isinstance(node, Set) for part in operands(node)]
    mentions += [id(node.value) for node in ds.walk(program) if isinstance(node, Set)]
    plan, gone, new = {}, [], []
    simple = [each for each in everything(program) if not isinstance(each[1], While)]
    chosen = rng.sample(simple, k)
    removable = {id(getattr(s, "var", s)) for _, s, _ in chosen} - set(mentions)
    for number, (_, stmt, scope) in enumerate(chosen):
        scope = [var for var in scope if id(var) not in removable]
        how = rng.choice(["insert", "remove", "constant", "rewire"])
        if how == "remove" and id(getattr(stmt, "var", stmt)) in removable:
            plan[id(stmt)] = []
            gone.append(stmt)
        elif how == "insert":
            new.append(Set(value(rng, scope), Var("v")))
            plan[id(stmt)] = [new[-1], stmt]
        else:
            other = value(rng, scope) if how == "rewire" else stmt.value
            other = Add(stmt.value, Num(100 + number)) if other == stmt.value else other
            new.append(ds.replace(stmt, value=other))
            plan[id(stmt)] = [new[-1]]

    def apply(body):
        return tuple(
            ds.replace(each, body=apply(each.body)) if isinstance(each, While) else each
            for stmt in body
            for each in plan.get(id(stmt), [stmt])
        )

    return Program(tuple(ds.replace(each, body=apply(each.body)) for each in program.functions)), gone, new


def operands(node):
    return [getattr(node, name) for name in ("a", "b", "value", "condition") if hasattr(node, name)]


def covered(path, paths):
    """Whether a change lies within the statement at `path`, or is a whole statement around it."""
    return any(
        each.steps[: len(path.steps)] == path.steps or path.steps[: len(each.steps)] == each.steps for each in paths
    )


def renamed(rng, ir):
    return ds.rewrite(ir, lambda node: Var(f"n{rng.randrange(999)}") if isinstance(node, Var) else None)


def trial(seed, value):
    rng = random.Random(seed)
    functions = []
    for name in "fg":
        params = (Var("x"), Var("y"))
        functions.append(Func(name, params, block(rng, params, rng.randint(10, 40), value)))
    before, k = Program(tuple(functions)), rng.randint(1, 8)
    after, gone, new = edited(rng, before, k, value)
    changes = ds.diff(before, renamed(rng, after)).changes
    assert len(changes) <= 2 * k + 2
    assert bool(changes) == (not ds.equal(before, after))
    for root, wanted, paths in (
        (before, gone, [change.before_path for change in changes if change.kind != "inserted"]),
        (after, new, [change.after_path for change in changes if change.kind != "removed"]),
    ):
        places = [(path, stmt) for path, stmt, _ in everything(root)]
        for path, stmt in places if changes else ():
            if any(stmt is each for each in wanted):
                # Of two statements with one value, either may be called the new one.
                twins = [p for p, other in places if getattr(other, "value", None) == stmt.value]
                assert any(covered(each, paths) for each in twins), path


@pytest.mark.parametrize("value", [expression, uniform])
def test_k_edits_are_all_covered_by_few_changes(value):
    for seed in range(50):
        trial(seed, value)


@pytest.mark.parametrize("file", sorted(CORPUS.glob("tvm-0.27/[kst]*/*.tvmscript")), ids=lambda file: file.stem)
def test_each_literal_changed_in_a_real_dump_is_one_change_that_shows(file):
    text, rng = file.read_text("utf-8"), random.Random(0)
    before = ds.parse(text)
    places = list(literals(before, ds.Path()))
    for path in rng.sample(places, min(8, len(places))):
        after = with_value(before, path.steps, ds.replace(path.get(before), value=987654))
        report = ds.diff(before, ds.parse(ds.script(after)))
        assert [change.before_path for change in report.changes] == [path]
        assert any(line.startswith("+") and "987654" in line for line in str(report).splitlines())


def literals(value, path):
    """Those outside the types of variables, which cannot be changed in one place."""
    if type(value) is Const and type(value.value) is int:
        yield path
    elif isinstance(value, tuple):
        for position, item in enumerate(value):
            yield from literals(item, path.item(position))
    elif hasattr(value, "__dataclass_fields__") and type(value).__name__ not in ("Var", "Span", "Dict"):
        for name in value.__dataclass_fields__:
            yield from literals(getattr(value, name), path.attr(name))


def with_value(value, steps, new):
    if not steps:
        return new
    (how, key), rest = steps[0], steps[1:]
    if how == "attr":
        return ds.replace(value, **{key: with_value(getattr(value, key), rest, new)})
    return (*value[:key], with_value(value[key], rest, new), *value[key + 1 :])
