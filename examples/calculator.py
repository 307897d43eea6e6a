"""The smallest useful dialect: four nodes, and sugar for one of them. It passes `mypy --strict`."""

from __future__ import annotations

import docsifier as ds

toy = ds.Dialect("toy")


@toy.node(variable=True)
class Var:
    name: ds.Hint[str]


@toy.node
class Num:
    value: int


@toy.node
class Add:
    a: Expr
    b: Expr


@toy.node
class Let:
    value: Expr
    var: ds.Def[Var]
    body: ds.Scoped[Expr]


Expr = Var | Num | Add | Let


@toy.prints(Add)
def print_add(node: Add, d: ds.IRDocsifier) -> ds.doc.Expr:
    return ds.doc.BinOp("+", d(node.a), d(node.b))


@toy.reads(ds.doc.BinOp, "+")
def read_add(expr: ds.doc.BinOp, r: ds.Reader) -> Add:
    return Add(r(expr.left), r(expr.right))


x = Var("x")
program = Let(Num(1), x, Add(x, x))

if __name__ == "__main__":
    ds.assert_roundtrip(program, toy)
    ds.show(program)
